package org.securekeeper.compat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import org.apache.jute.BinaryInputArchive;
import org.apache.jute.Record;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.proto.ReplyHeader;
import org.securekeeper.cluster.RawSession;

/** A raw session that pairs each reply with its {@link Call}. */
final class WireClient extends RawSession {
  static final int EVENT_XID = -1;
  private static final int AUTH_XID = -4;
  private static final int PING_XID = -2;

  /** A reply and the call that it answers; an event has no call. */
  record Frame(Call call, ReplyHeader header, BinaryInputArchive archive, InputStream rest) {
    <T extends Record> T read(T record) throws IOException {
      record.deserialize(archive, "");
      return record;
    }
  }

  WireClient(Socket socket) throws IOException {
    super(socket, null);
  }

  /** Sends the calls in one write, and waits for no reply. */
  void send(List<Call> calls) throws IOException {
    ByteArrayOutputStream frames = new ByteArrayOutputStream();
    for (Call call : calls) {
      frames.writeBytes(call.frame(call.xid(nextXid())));
    }
    write(frames.toByteArray());
  }

  /** The replies to calls just sent, and the events among them. Auth replies are put last. */
  List<Frame> receive(List<Call> calls) throws IOException {
    var ordered = calls.stream().filter(call -> !isOutOfTurn(call)).iterator();
    var auths = calls.stream().filter(call -> call.type() == OpCode.auth).iterator();
    var pings = calls.stream().filter(call -> call.type() == OpCode.ping).iterator();
    List<Frame> frames = new ArrayList<>();
    List<Frame> authReplies = new ArrayList<>();
    List<Frame> pingReplies = new ArrayList<>();
    while (ordered.hasNext() || auths.hasNext() || pings.hasNext()) {
      InputStream bytes = new ByteArrayInputStream(readFrame());
      BinaryInputArchive archive = BinaryInputArchive.getArchive(bytes);
      ReplyHeader header = new ReplyHeader();
      header.deserialize(archive, "header");
      if (header.getXid() == PING_XID && header.getZxid() == -1) {
        continue; // Under cover, a filler stands in for another node's event.
      }
      switch (header.getXid()) {
        case EVENT_XID -> frames.add(new Frame(null, header, archive, bytes));
        case AUTH_XID -> authReplies.add(new Frame(auths.next(), header, archive, bytes));
        case PING_XID -> pingReplies.add(new Frame(pings.next(), header, archive, bytes));
        default -> frames.add(new Frame(ordered.next(), header, archive, bytes));
      }
    }
    frames.addAll(authReplies);
    frames.addAll(pingReplies);
    return frames;
  }

  /** With the ledger on, a ping's answer lets later replies pass. */
  static boolean isOutOfTurn(Call call) {
    return call.type() == OpCode.auth || call.type() == OpCode.ping;
  }

  Frame call(Call call) throws IOException {
    send(List.of(call));
    return receive(List.of(call)).get(0);
  }
}
