package org.securekeeper.compat;

import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.jute.BinaryInputArchive;
import org.apache.jute.Record;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.proto.ReplyHeader;

/** A ZooKeeper session on a bare socket, which shows each frame in the order that it came. */
final class WireClient implements AutoCloseable {
  static final int EVENT_XID = -1;
  private static final int AUTH_XID = -4;
  private static final int TIMEOUT_MS = 120_000;

  /** What the server's answer to a connect request holds. */
  record Session(long id, ByteBuffer password, int timeout, int replyLength) {
    static final Session NEW = new Session(0, ByteBuffer.allocate(16), 3_600_000, 0);
  }

  /** A reply and the call that it answers; an event has no call. */
  record Frame(Call call, ReplyHeader header, BinaryInputArchive archive, InputStream rest) {
    <T extends Record> T read(T record) throws IOException {
      record.deserialize(archive, "");
      return record;
    }
  }

  private final Socket socket;
  private final DataInputStream in;
  private int nextXid = 1;
  private int writeSize = Integer.MAX_VALUE;

  WireClient(Socket socket) throws IOException {
    this.socket = socket;
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(TIMEOUT_MS);
    in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
  }

  /** Cuts all that is sent from now on into TLS records of this many bytes. */
  void writeInPiecesOf(int bytes) {
    writeSize = bytes;
  }

  Session connect(Session session, boolean withReadOnlyByte) throws IOException {
    int length = 28 + session.password.capacity() + (withReadOnlyByte ? 1 : 0);
    ByteBuffer request = ByteBuffer.allocate(4 + length).putInt(length).putInt(0).putLong(0);
    request.putInt(session.timeout).putLong(session.id);
    write(request.putInt(session.password.capacity()).put(session.password.duplicate()).array());

    ByteBuffer reply = ByteBuffer.wrap(readFrame());
    ByteBuffer password = reply.slice(20, reply.getInt(16));
    return new Session(reply.getLong(8), password, reply.getInt(4), reply.capacity());
  }

  /** Sends the calls in one write, and waits for no reply. */
  void send(List<Call> calls) throws IOException {
    ByteArrayOutputStream frames = new ByteArrayOutputStream();
    for (Call call : calls) {
      frames.writeBytes(call.frame(call.xid(nextXid++)));
    }
    write(frames.toByteArray());
  }

  /** The replies to calls just sent, and the events among them. Auth replies are put last. */
  List<Frame> receive(List<Call> calls) throws IOException {
    var ordered = calls.stream().filter(call -> call.type() != OpCode.auth).iterator();
    var auths = calls.stream().filter(call -> call.type() == OpCode.auth).iterator();
    List<Frame> frames = new ArrayList<>();
    List<Frame> authReplies = new ArrayList<>();
    while (ordered.hasNext() || auths.hasNext()) {
      InputStream bytes = new ByteArrayInputStream(readFrame());
      BinaryInputArchive archive = BinaryInputArchive.getArchive(bytes);
      ReplyHeader header = new ReplyHeader();
      header.deserialize(archive, "header");
      switch (header.getXid()) {
        case EVENT_XID -> frames.add(new Frame(null, header, archive, bytes));
        case AUTH_XID -> authReplies.add(new Frame(auths.next(), header, archive, bytes));
        default -> frames.add(new Frame(ordered.next(), header, archive, bytes));
      }
    }
    frames.addAll(authReplies);
    return frames;
  }

  Frame call(Call call) throws IOException {
    send(List.of(call));
    return receive(List.of(call)).get(0);
  }

  /** Whether the server hangs up without another byte. */
  boolean isHungUp() throws SocketTimeoutException {
    try {
      return in.read() == -1;
    } catch (SocketTimeoutException e) {
      throw e;
    } catch (IOException reset) {
      return true;
    }
  }

  void write(byte[] bytes) throws IOException {
    for (long at = 0; at < bytes.length; at += writeSize) {
      socket.getOutputStream().write(bytes, (int) at, (int) Math.min(writeSize, bytes.length - at));
    }
  }

  private byte[] readFrame() throws IOException {
    byte[] frame = new byte[in.readInt()];
    in.readFully(frame);
    return frame;
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
