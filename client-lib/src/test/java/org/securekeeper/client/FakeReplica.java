package org.securekeeper.client;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLServerSocket;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import org.apache.zookeeper.ZooDefs.OpCode;

/** Shows any certificate that a test likes, and gives a session to whoever gets past it. */
public final class FakeReplica implements AutoCloseable {
  public final CompletableFuture<Void> firstAbandoned = new CompletableFuture<>();
  private final SSLServerSocket listener;
  private final AtomicInteger handshakes = new AtomicInteger();

  public FakeReplica(Path certificateAndKey, Path clientCa) throws Exception {
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(
        Credentials.identity(certificateAndKey, certificateAndKey, null),
        new TrustManager[] {Credentials.authorities(clientCa)},
        null);
    listener =
        (SSLServerSocket)
            context
                .getServerSocketFactory()
                .createServerSocket(0, 8, InetAddress.getLoopbackAddress());
    listener.setNeedClientAuth(true);
    Thread thread = new Thread(this::accept, "fake replica");
    thread.setDaemon(true);
    thread.start();
  }

  public String address() {
    return "127.0.0.1:" + listener.getLocalPort();
  }

  /** Without a finished handshake, no byte of ZooKeeper's protocol can arrive. */
  int handshakes() {
    return handshakes.get();
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }

  private void accept() {
    while (!listener.isClosed()) {
      try (SSLSocket socket = (SSLSocket) listener.accept()) {
        socket.startHandshake();
        handshakes.incrementAndGet();
        serve(
            new DataInputStream(socket.getInputStream()),
            new DataOutputStream(socket.getOutputStream()));
      } catch (IOException clientLeft) {
        // The test learns what happened from the client and from the count.
        firstAbandoned.complete(null);
      }
    }
  }

  private static void serve(DataInputStream in, DataOutputStream out) throws IOException {
    in.skipNBytes(in.readInt());
    send(out, ByteBuffer.allocate(37).putInt(0).putInt(30_000).putLong(42).putInt(16));
    ByteBuffer request;
    do {
      request = ByteBuffer.wrap(in.readNBytes(in.readInt()));
      send(out, ByteBuffer.allocate(16).putInt(request.getInt()));
    } while (request.getInt() != OpCode.closeSession);
  }

  private static void send(DataOutputStream out, ByteBuffer frame) throws IOException {
    out.writeInt(frame.capacity());
    out.write(frame.array(), frame.arrayOffset(), frame.capacity());
  }
}
