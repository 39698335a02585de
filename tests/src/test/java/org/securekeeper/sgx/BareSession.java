package org.securekeeper.sgx;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import org.apache.jute.BinaryOutputArchive;
import org.apache.jute.Record;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.proto.ConnectRequest;
import org.apache.zookeeper.proto.GetDataRequest;
import org.apache.zookeeper.proto.RequestHeader;
import org.securekeeper.admin.dev.ClientAccess;

/** A session with no threads of its own, so that a test can hold a thousand. */
final class BareSession implements AutoCloseable {
  private static final int TIMEOUT_MILLIS = 120_000;

  private final Socket socket;
  private int xid;

  BareSession(ClientAccess client, int port) throws IOException {
    socket = client.openTls(port);
    socket.setSoTimeout(TIMEOUT_MILLIS);
    exchange(new ConnectRequest(0, 0, TIMEOUT_MILLIS, 0, new byte[16], false));
  }

  byte[] read(String path) throws IOException {
    ByteBuffer reply =
        exchange(new RequestHeader(++xid, OpCode.getData), new GetDataRequest(path, false));
    if (reply.getInt(12) != 0) {
      throw new IOException("ZooKeeper error " + reply.getInt(12));
    }
    byte[] data = new byte[reply.position(16).getInt()];
    reply.get(data);
    return data;
  }

  /** Sends all but the end of a request, which the enclave must hold on to. */
  void sendUnfinished(int length) throws IOException {
    socket.getOutputStream().write(ByteBuffer.allocate(length).putInt(length).array());
  }

  private ByteBuffer exchange(Record... parts) throws IOException {
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    for (Record part : parts) {
      part.serialize(BinaryOutputArchive.getArchive(body), "");
    }
    ByteBuffer frame = ByteBuffer.allocate(Integer.BYTES + body.size());
    socket.getOutputStream().write(frame.putInt(body.size()).put(body.toByteArray()).array());
    DataInputStream in = new DataInputStream(socket.getInputStream());
    return ByteBuffer.wrap(in.readNBytes(in.readInt()));
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
