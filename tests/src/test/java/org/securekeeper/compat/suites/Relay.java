package org.securekeeper.compat.suites;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.apache.zookeeper.common.ClientX509Util;
import org.apache.zookeeper.common.X509Exception;

/** Passes a client's TLS bytes, untouched, from one loopback port to the server under test. */
final class Relay implements Closeable {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
  private static final ClientX509Util TLS = new ClientX509Util();

  private final ServerSocket listener;
  private final int serverPort;
  private final BooleanSupplier serving;
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final Thread acceptor;

  Relay(int port, int serverPort, BooleanSupplier serving) throws IOException {
    this.listener = new ServerSocket(port, 200, LOOPBACK);
    this.serverPort = serverPort;
    this.serving = serving;
    acceptor = spawn(this::accept);
  }

  int port() {
    return listener.getLocalPort();
  }

  private void accept() throws IOException {
    while (true) {
      Socket client = listener.accept();
      sockets.add(client);
      spawn(() -> serve(client));
    }
  }

  private void serve(Socket client) throws IOException, X509Exception {
    try (client) {
      PushbackInputStream request = new PushbackInputStream(client.getInputStream());
      int first = request.read();
      if (first == -1 || !serving.getAsBoolean()) {
        return;
      }
      request.unread(first);
      // The suites ask "stat" in plain to see whether a server is up, which a TLS port ignores.
      boolean word = Character.isLowerCase(first);
      try (Socket server =
          word
              ? TLS.getDefaultSSLContext().getSocketFactory().createSocket(LOOPBACK, serverPort)
              : new Socket(LOOPBACK, serverPort)) {
        client.setTcpNoDelay(true);
        server.setTcpNoDelay(true);
        if (word) {
          byte[] command = new byte[12];
          server.getOutputStream().write(command, 0, request.read(command));
        } else {
          spawn(() -> forward(request, server));
        }
        forward(server.getInputStream(), client);
      }
    } finally {
      sockets.remove(client);
    }
  }

  private static void forward(InputStream from, Socket to) throws IOException {
    try (to) {
      from.transferTo(to.getOutputStream());
    }
  }

  void dropClients() throws IOException {
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
    try {
      // The port is free for a restart only once the blocked accept has returned.
      acceptor.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    dropClients();
  }

  private interface Task {
    void run() throws IOException, X509Exception;
  }

  private static Thread spawn(Task task) {
    Thread thread =
        new Thread(
            () -> {
              try {
                task.run();
              } catch (IOException closed) {
                // Each task ends this way, when either side hangs up.
              } catch (X509Exception e) {
                throw new IllegalStateException(e);
              }
            });
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}
