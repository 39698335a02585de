package org.securekeeper.cluster;

import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import org.apache.jute.BinaryInputArchive;
import org.apache.jute.BinaryOutputArchive;
import org.apache.jute.Record;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.proto.ConnectRequest;
import org.apache.zookeeper.proto.GetDataRequest;
import org.apache.zookeeper.proto.GetDataResponse;
import org.apache.zookeeper.proto.ReplyHeader;
import org.apache.zookeeper.proto.RequestHeader;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;

/**
 * A ZooKeeper session on a socket of the test's choice. It has none of a real client's threads,
 * pings, retries and pauses, and shows each frame in the order that it came.
 */
public class RawSession implements AutoCloseable {
  private static final int PATIENCE_MILLIS = 120_000;

  /** What a connect request asks for, or what its answer holds. */
  public record Session(long id, ByteBuffer password, int timeout, int replyLength) {
    public static final Session NEW = lasting(3_600_000);

    public static Session lasting(int timeoutMillis) {
      return new Session(0, ByteBuffer.allocate(16), timeoutMillis, 0);
    }
  }

  private final Socket socket;
  private final DataInputStream in;
  private int writeSize = Integer.MAX_VALUE;
  private long id;
  private int xid;

  /** Asks for a new session, which ends ten seconds after its last request. */
  public RawSession(Socket socket) throws IOException {
    this(socket, Session.lasting(10_000));
  }

  /** Asks for that session. With null, nothing is sent yet. */
  public RawSession(Socket socket, Session session) throws IOException {
    this.socket = socket;
    socket.setTcpNoDelay(true);
    if (socket.getSoTimeout() == 0) {
      socket.setSoTimeout(PATIENCE_MILLIS);
    }
    in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    if (session != null) {
      connect(session, true);
    }
  }

  /** The records behind their length, as they travel. */
  public static byte[] frame(Record... records) throws IOException {
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    for (Record record : records) {
      record.serialize(BinaryOutputArchive.getArchive(body), "");
    }
    return new FieldWriter().bytes(body.toByteArray()).toBytes();
  }

  public static byte[] connectRequest() throws IOException {
    return frame(new ConnectRequest(0, 0, 40_000, 0, new byte[16], false));
  }

  /** Older clients leave out the last byte of the request. */
  public final Session connect(Session session, boolean withReadOnlyByte) throws IOException {
    byte[] password = new byte[session.password.remaining()];
    session.password.duplicate().get(password);
    FieldWriter request = new FieldWriter().i32(0).i64(0).i32(session.timeout).i64(session.id);
    request.bytes(password).raw(new byte[withReadOnlyByte ? 1 : 0]);
    write(new FieldWriter().bytes(request.toBytes()).toBytes());

    byte[] frame = readFrame();
    FieldReader reply = new FieldReader(frame);
    reply.i32();
    int timeout = reply.i32();
    id = reply.i64();
    return new Session(id, ByteBuffer.wrap(reply.bytes()), timeout, frame.length);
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
    write(frame(new RequestHeader(nextXid(), opcode), request));
  }

  /** Reads the next reply and returns its error code. With no error, it fills in the body. */
  public int reply(Record... body) throws IOException {
    var archive = BinaryInputArchive.getArchive(new ByteArrayInputStream(readFrame()));
    ReplyHeader header = new ReplyHeader();
    header.deserialize(archive, "");
    for (int i = 0; header.getErr() == 0 && i < body.length; i++) {
      body[i].deserialize(archive, "");
    }
    return header.getErr();
  }

  public byte[] read(String path) throws IOException {
    request(OpCode.getData, new GetDataRequest(path, false));
    GetDataResponse response = new GetDataResponse();
    int error = reply(response);
    if (error != 0) {
      throw new IOException("ZooKeeper error " + error);
    }
    return response.getData();
  }

  /** Cuts all that is sent from now on into TLS records of this many bytes. */
  public void writeInPiecesOf(int bytes) {
    writeSize = bytes;
  }

  public final void write(byte[] bytes) throws IOException {
    for (long at = 0; at < bytes.length; at += writeSize) {
      socket.getOutputStream().write(bytes, (int) at, (int) Math.min(writeSize, bytes.length - at));
    }
  }

  /** The next frame, without its length. */
  public final byte[] readFrame() throws IOException {
    byte[] frame = new byte[in.readInt()];
    in.readFully(frame);
    return frame;
  }

  /** Whether the server hangs up without another byte. */
  public boolean isHungUp() throws SocketTimeoutException {
    try {
      return in.read() == -1;
    } catch (SocketTimeoutException e) {
      throw e;
    } catch (IOException reset) {
      return true;
    }
  }

  protected final int nextXid() {
    return ++xid;
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
