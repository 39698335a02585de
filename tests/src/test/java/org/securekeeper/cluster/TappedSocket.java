package org.securekeeper.cluster;

import java.io.ByteArrayOutputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.SSLSocket;
import org.securekeeper.admin.dev.ClientAccess;

/** A connection to a local replica that keeps the TLS records as the network has carried them. */
public final class TappedSocket extends Socket {
  private final ByteArrayOutputStream received = new ByteArrayOutputStream();

  public TappedSocket(int port) throws IOException {
    super(InetAddress.getLoopbackAddress(), port);
  }

  /** The JDK's TLS on this socket, with the settings of ZooKeeper's client. */
  public SSLSocket secure(ClientAccess client, String protocol) throws IOException {
    var factory = client.tls().getSocketFactory();
    SSLSocket socket = (SSLSocket) factory.createSocket(this, "localhost", getPort(), true);
    socket.setEnabledProtocols(new String[] {protocol});
    return socket;
  }

  /** The records that have come since the last call, without their headers. */
  public List<ByteBuffer> takeRecords() {
    ByteBuffer wire = ByteBuffer.wrap(received.toByteArray());
    received.reset();
    List<ByteBuffer> records = new ArrayList<>();
    for (int at = 0; at < wire.limit(); at += 5 + wire.getChar(at + 3)) {
      records.add(wire.slice(at + 5, wire.getChar(at + 3)));
    }
    return records;
  }

  @Override
  public InputStream getInputStream() throws IOException {
    return new FilterInputStream(super.getInputStream()) {
      @Override
      public int read(byte[] bytes, int offset, int length) throws IOException {
        int count = in.read(bytes, offset, length);
        received.write(bytes, offset, Math.max(count, 0));
        return count;
      }
    };
  }
}
