package org.securekeeper.cluster;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Sits where the host sits, in front of a loopback port: counts bytes, or holds them up. */
public final class Wiretap implements Closeable {
  private final ServerSocket listener;
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final AtomicInteger calls = new AtomicInteger();
  private final AtomicLong sent = new AtomicLong();
  private final AtomicLong received = new AtomicLong();
  private volatile boolean refusing;
  private boolean frozen;

  public Wiretap(int port) throws IOException {
    this("127.0.0.1", port);
  }

  /** Listens on another of the machine's loopback addresses. */
  public Wiretap(String loopback, int port) throws IOException {
    listener = new ServerSocket(0, 0, InetAddress.getByName(loopback));
    untilClosed(
        () -> {
          while (true) {
            Socket caller = listener.accept();
            untilClosed(() -> relay(caller, port));
          }
        });
  }

  public String address() {
    return listener.getInetAddress().getHostAddress() + ":" + listener.getLocalPort();
  }

  /** The connections that were let through. */
  public int calls() {
    return calls.get();
  }

  /** Bytes from callers, counted before they are passed on. */
  public long sent() {
    return sent.get();
  }

  /** Bytes for callers. */
  public long received() {
    return received.get();
  }

  /** Hangs up on every caller, those that are connected too, until {@link #admit}. */
  public Wiretap refuse() throws IOException {
    refusing = true;
    for (Socket socket : sockets) {
      socket.close();
    }
    return this;
  }

  /** Keeps connections open and passes nothing on, until {@link #admit}. */
  public synchronized void freeze() {
    frozen = true;
  }

  public synchronized void admit() {
    refusing = false;
    frozen = false;
    notifyAll();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    refuse();
    threads.shutdownNow();
  }

  private Void relay(Socket caller, int port) throws Exception {
    sockets.add(caller);
    try (caller) {
      if (refusing) {
        return null;
      }
      try (Socket callee = new Socket(InetAddress.getLoopbackAddress(), port)) {
        calls.incrementAndGet();
        untilClosed(() -> copy(callee, caller, received));
        return copy(caller, callee, sent);
      }
    } finally {
      sockets.remove(caller);
    }
  }

  private Void copy(Socket from, Socket to, AtomicLong count) throws Exception {
    try (to) {
      to.setTcpNoDelay(true);
      byte[] buffer = new byte[64 << 10];
      for (int length; (length = from.getInputStream().read(buffer)) >= 0; ) {
        awaitThaw();
        count.addAndGet(length);
        to.getOutputStream().write(buffer, 0, length);
      }
      return null;
    }
  }

  private synchronized void awaitThaw() throws InterruptedException {
    while (frozen) {
      wait();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A closed socket is how each of these ends.
  private void untilClosed(Callable<Void> task) {
    threads.submit(task);
  }
}
