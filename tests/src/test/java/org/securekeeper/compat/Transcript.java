package org.securekeeper.compat;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Watcher.Event.EventType;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.proto.GetACLResponse;
import org.apache.zookeeper.proto.GetChildrenResponse;
import org.apache.zookeeper.proto.MultiHeader;
import org.apache.zookeeper.proto.WatcherEvent;
import org.apache.zookeeper.proto.WhoAmIResponse;
import org.securekeeper.compat.WireClient.Frame;

/**
 * Spells one server's frames as lines that another server's must equal. Times, zxids and session
 * ids are mapped, and what ZooKeeper takes from a hash set is sorted. Every other byte counts.
 */
final class Transcript {
  private final long started = System.currentTimeMillis();
  private final Map<Long, String> sessions = new HashMap<>();

  /**
   * A zxid is spelt as the count of changes so far, since a refused write may or may not use one.
   */
  private final TreeMap<Long, Integer> changes = new TreeMap<>();

  private final List<Long> zxids = new ArrayList<>();

  void addSession(long id) {
    sessions.putIfAbsent(id, "session" + sessions.size());
  }

  /** The zxid that this server had reached some changes ago. */
  long zxidBefore(int count) {
    return count < zxids.size() ? zxids.get(zxids.size() - 1 - count) : 0;
  }

  List<String> lines(List<Frame> frames) throws IOException {
    // An event comes before the reply that tells which change its zxid belongs to.
    for (Frame frame : frames) {
      if (isChange(frame)) {
        zxids.add(frame.header().getZxid());
        changes.put(frame.header().getZxid(), zxids.size());
      }
    }
    List<String> lines = new ArrayList<>();
    for (Frame frame : frames) {
      String line = frame.call() == null ? event(frame) : reply(frame);
      byte[] rest = frame.rest().readAllBytes();
      lines.add(rest.length == 0 ? line : line + " 0x" + HexFormat.of().formatHex(rest));
    }
    return lines;
  }

  private static boolean isChange(Frame frame) throws IOException {
    if (frame.call() == null || frame.header().getErr() != 0) {
      return false;
    }
    return switch (frame.call().type()) {
      case OpCode.create, OpCode.create2, OpCode.createContainer, OpCode.createTTL -> true;
      case OpCode.delete, OpCode.setData, OpCode.setACL, OpCode.closeSession -> true;
      case OpCode.multi -> {
        frame.rest().mark(4);
        int firstType = frame.archive().readInt("type");
        frame.rest().reset();
        yield firstType != OpCode.error;
      }
      default -> false;
    };
  }

  private String event(Frame frame) throws IOException {
    WatcherEvent event = frame.read(new WatcherEvent());
    return "event "
        + EventType.fromInt(event.getType())
        + " "
        + event.getPath()
        + " state="
        + event.getState()
        + " err="
        + frame.header().getErr()
        + " zxid="
        + zxid(frame.header().getZxid());
  }

  private String reply(Frame frame) throws IOException {
    long zxid = frame.header().getZxid();
    // A ping's answer can come behind later changes.
    var seen = frame.call().type() == OpCode.ping ? null : changes.floorEntry(zxid);
    String head =
        frame.call().name()
            + " xid="
            + frame.header().getXid()
            + " after="
            + (seen == null ? 0 : seen.getValue())
            + " "
            + Code.get(frame.header().getErr());
    return frame.header().getErr() == 0 ? head + " " + body(frame.call().type(), frame) : head;
  }

  private String body(int type, Frame frame) throws IOException {
    return switch (type) {
      case OpCode.create, OpCode.sync -> frame.archive().readString("path");
      case OpCode.create2, OpCode.createContainer, OpCode.createTTL ->
          frame.archive().readString("path") + " " + stat(frame);
      case OpCode.setData -> stat(frame);
      case OpCode.exists, OpCode.setACL -> stat(frame);
      case OpCode.getData -> data(frame.archive().readBuffer("data")) + " " + stat(frame);
      case OpCode.getChildren, OpCode.getEphemerals -> names(frame);
      case OpCode.getChildren2 -> names(frame) + " " + stat(frame);
      case OpCode.getACL -> acl(frame.read(new GetACLResponse()));
      case OpCode.whoAmI ->
          frame.read(new WhoAmIResponse()).getClientInfo().stream()
              .map(info -> info.getAuthScheme() + ":" + info.getUser())
              .sorted()
              .toList()
              .toString();
      case OpCode.multi, OpCode.multiRead -> parts(frame);
      case OpCode.error -> String.valueOf(Code.get(frame.archive().readInt("err")));
      default -> "";
    };
  }

  private String parts(Frame frame) throws IOException {
    List<String> parts = new ArrayList<>();
    while (true) {
      MultiHeader header = frame.read(new MultiHeader());
      String head = "type=" + header.getType() + " err=" + header.getErr();
      if (header.getDone()) {
        return parts + " " + head;
      }
      parts.add(head + " " + body(header.getType(), frame));
    }
  }

  private String acl(GetACLResponse response) {
    return response.getAcl().stream()
            .map(acl -> acl.getId().getScheme() + ":" + acl.getId().getId() + "=" + acl.getPerms())
            .sorted()
            .toList()
        + " "
        + stat(response.getStat());
  }

  private static String names(Frame frame) throws IOException {
    return frame.read(new GetChildrenResponse()).getChildren().stream()
        .sorted()
        .toList()
        .toString();
  }

  private static String data(byte[] data) {
    return data == null ? "null" : '"' + new String(data, ISO_8859_1) + '"';
  }

  private String stat(Frame frame) throws IOException {
    return stat(frame.read(new Stat()));
  }

  private String stat(Stat stat) {
    long owner = stat.getEphemeralOwner();
    return "{czxid="
        + zxid(stat.getCzxid())
        + " mzxid="
        + zxid(stat.getMzxid())
        + " pzxid="
        + zxid(stat.getPzxid())
        + " ctime="
        + time(stat.getCtime(), stat.getCzxid())
        + " mtime="
        + time(stat.getMtime(), stat.getMzxid())
        + " version="
        + stat.getVersion()
        + " cversion="
        + stat.getCversion()
        + " aversion="
        + stat.getAversion()
        + " owner="
        + sessions.getOrDefault(owner, Long.toString(owner))
        + " length="
        + stat.getDataLength()
        + " children="
        + stat.getNumChildren()
        + "}";
  }

  private String zxid(long zxid) {
    if (zxid <= 0) {
      return Long.toString(zxid);
    }
    Integer change = changes.get(zxid);
    if (change != null) {
      return "#" + change;
    }
    return changes.floorKey(zxid) == null ? "earlier" : "unknown";
  }

  private String time(long time, long zxid) {
    if (time == 0 || !changes.containsKey(zxid)) {
      return time == 0 ? "0" : "earlier";
    }
    return time >= started && time <= System.currentTimeMillis() ? "now" : "wrong:" + time;
  }
}
