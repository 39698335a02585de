package org.securekeeper.cluster;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import org.apache.jute.BinaryInputArchive;
import org.apache.jute.BinaryOutputArchive;
import org.apache.jute.Record;
import org.apache.zookeeper.proto.ConnectRequest;
import org.apache.zookeeper.proto.ConnectResponse;
import org.apache.zookeeper.proto.ReplyHeader;
import org.apache.zookeeper.proto.RequestHeader;

/** A session on a socket of the test's choice, with none of a real client's retries and pauses. */
public final class RawSession {
  private static final int TIMEOUT_MILLIS = 10_000;

  private final Socket socket;
  private final long id;
  private int xid;

  /** Asks for a new session. The caller closes the socket. */
  public RawSession(Socket socket) throws IOException {
    this.socket = socket;
    send(new ConnectRequest(0, 0, TIMEOUT_MILLIS, 0, new byte[16], false));
    id = receive(new ConnectResponse()).getSessionId();
  }

  public long id() {
    return id;
  }

  /** Returns the reply's error code. */
  public int call(int opcode, Record request) throws IOException {
    request(opcode, request);
    return reply();
  }

  /** Sends without waiting for the reply. */
  public void request(int opcode, Record request) throws IOException {
    send(new RequestHeader(++xid, opcode), request);
  }

  /** Reads the next reply, and returns its error code. */
  public int reply() throws IOException {
    return receive(new ReplyHeader()).getErr();
  }

  private void send(Record... records) throws IOException {
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    for (Record record : records) {
      record.serialize(BinaryOutputArchive.getArchive(body), "");
    }
    ByteBuffer frame = ByteBuffer.allocate(Integer.BYTES + body.size());
    socket.getOutputStream().write(frame.putInt(body.size()).put(body.toByteArray()).array());
  }

  private <T extends Record> T receive(T record) throws IOException {
    DataInputStream in = new DataInputStream(socket.getInputStream());
    byte[] body = in.readNBytes(in.readInt());
    record.deserialize(BinaryInputArchive.getArchive(new ByteArrayInputStream(body)), "");
    return record;
  }
}
