package org.securekeeper.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.securekeeper.admin.dev.FreePorts;

/**
 * Loopback proxies on every link between replicas. A replica that is cut off still has its clients;
 * its peer connections stay open and carry nothing, as when a switch fails.
 */
final class PeerNetwork implements Closeable {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private static final int NOBODY = 0;
  private static final byte[] LEDGER_LINK = "SKLEDGR1".getBytes(UTF_8);

  private record Link(int from, int to, boolean election) {}

  private final Map<Link, Integer> proxyPorts = new ConcurrentHashMap<>();
  private final Set<Closeable> sockets = ConcurrentHashMap.newKeySet();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private int cutOff = NOBODY;

  /** Points one replica's configuration at proxies for its peers. */
  void reroute(int from, Map<String, String> config) {
    for (int to = 1; config.containsKey("server." + to); to++) {
      if (to != from) {
        String[] fields = config.get("server." + to).split(":", -1);
        fields[1] = String.valueOf(listen(new Link(from, to, false), Integer.parseInt(fields[1])));
        fields[2] = String.valueOf(listen(new Link(from, to, true), Integer.parseInt(fields[2])));
        config.put("server." + to, String.join(":", fields));
      }
    }
  }

  synchronized void cutOff(int replica) {
    cutOff = replica;
  }

  synchronized void heal() {
    cutOff = NOBODY;
    notifyAll();
  }

  @Override
  public void close() throws IOException {
    threads.shutdownNow();
    for (Closeable socket : sockets) {
      socket.close();
    }
  }

  private int listen(Link link, int targetPort) {
    try {
      ServerSocket server = new ServerSocket(FreePorts.next(), 0, LOOPBACK);
      sockets.add(server);
      proxyPorts.put(link, server.getLocalPort());
      untilClosed(
          () -> {
            while (true) {
              Socket caller = server.accept();
              untilClosed(() -> relay(link, caller, targetPort));
            }
          });
      return server.getLocalPort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Void relay(Link link, Socket caller, int targetPort) throws Exception {
    sockets.add(caller);
    try (caller) {
      awaitOpen(link);
      try (Socket callee = new Socket(LOOPBACK, targetPort)) {
        if (link.election()) {
          callee.getOutputStream().write(rerouteGreeting(link, caller));
        }
        untilClosed(() -> copy(link, callee, caller));
        return copy(link, caller, callee);
      }
    } finally {
      sockets.remove(caller);
    }
  }

  /** An election starts with the caller's own address, which the callee may dial in return. */
  private byte[] rerouteGreeting(Link link, Socket caller) throws IOException {
    DataInputStream in = new DataInputStream(caller.getInputStream());
    byte[] version = in.readNBytes(Long.BYTES);
    if (Arrays.equals(version, LEDGER_LINK)) {
      return version;
    }
    long id = in.readLong();
    in.skipNBytes(in.readInt());
    int wayBack = proxyPorts.get(new Link(link.to(), link.from(), true));
    byte[] address = (LOOPBACK.getHostAddress() + ":" + wayBack).getBytes(UTF_8);
    ByteBuffer greeting = ByteBuffer.allocate(2 * Long.BYTES + Integer.BYTES + address.length);
    return greeting.put(version).putLong(id).putInt(address.length).put(address).array();
  }

  private Void copy(Link link, Socket from, Socket to) throws Exception {
    try (to) {
      to.setTcpNoDelay(true);
      byte[] buffer = new byte[16 * 1024];
      while (true) {
        int length = from.getInputStream().read(buffer);
        awaitOpen(link);
        if (length < 0) {
          return null;
        }
        to.getOutputStream().write(buffer, 0, length);
      }
    }
  }

  private synchronized void awaitOpen(Link link) throws InterruptedException {
    while (cutOff == link.from() || cutOff == link.to()) {
      wait();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A closed socket is how each of these ends.
  private void untilClosed(Callable<Void> task) {
    threads.submit(task);
  }
}
