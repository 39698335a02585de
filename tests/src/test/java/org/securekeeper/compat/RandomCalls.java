package org.securekeeper.compat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.proto.AddWatchRequest;
import org.apache.zookeeper.proto.CheckVersionRequest;
import org.apache.zookeeper.proto.CheckWatchesRequest;
import org.apache.zookeeper.proto.CreateRequest;
import org.apache.zookeeper.proto.CreateTTLRequest;
import org.apache.zookeeper.proto.DeleteRequest;
import org.apache.zookeeper.proto.ExistsRequest;
import org.apache.zookeeper.proto.GetAllChildrenNumberRequest;
import org.apache.zookeeper.proto.GetChildren2Request;
import org.apache.zookeeper.proto.GetChildrenRequest;
import org.apache.zookeeper.proto.GetDataRequest;
import org.apache.zookeeper.proto.GetEphemeralsRequest;
import org.apache.zookeeper.proto.ReconfigRequest;
import org.apache.zookeeper.proto.RemoveWatchesRequest;
import org.apache.zookeeper.proto.SetACLRequest;
import org.apache.zookeeper.proto.SetDataRequest;
import org.apache.zookeeper.proto.SetWatches;
import org.apache.zookeeper.proto.SetWatches2;
import org.apache.zookeeper.proto.SyncRequest;

/** Seeded calls of every client opcode, good and bad. */
final class RandomCalls {
  private final Random random;
  private final RandomValues values;

  RandomCalls(Random random, RandomValues values) {
    this.random = random;
    this.values = values;
  }

  /** Calls to send without waiting for a reply. */
  List<Call> pipeline(int most) {
    return Stream.generate(this::next).limit(most).toList();
  }

  /**
   * Cuts a pipeline before each addAuth. ZooKeeper takes one at once, and sends an event only if
   * the session may read the node by then. So the events of earlier calls depend on timing.
   */
  static List<List<Call>> withoutRaces(List<Call> pipeline) {
    List<List<Call>> parts = new ArrayList<>();
    for (Call call : pipeline) {
      if (parts.isEmpty() || call.type() == OpCode.auth) {
        parts.add(new ArrayList<>());
      }
      parts.get(parts.size() - 1).add(call);
    }
    return parts;
  }

  private Call next() {
    return switch (random.nextInt(30)) {
      case 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 -> write();
      case 10, 11 -> Call.batch(OpCode.multi, some(this::multiPart));
      case 12 -> Call.batch(OpCode.multiRead, some(this::read));
      case 13, 14, 15, 16 -> read();
      case 17, 18 -> Call.of(OpCode.exists, new ExistsRequest(values.readPath(), watch()));
      case 19 -> Call.of(OpCode.getChildren2, new GetChildren2Request(values.readPath(), watch()));
      case 20, 21 -> Call.getAcl(values.readPath());
      case 22 -> values.oneIn(3) ? setAcl() : write();
      case 23, 24, 25 -> watchCall();
      case 26 -> Call.of(OpCode.getEphemerals, new GetEphemeralsRequest(ephemeralPrefix()));
      case 27 ->
          Call.of(OpCode.getAllChildrenNumber, new GetAllChildrenNumberRequest(values.readPath()));
      case 28 -> Call.of(OpCode.sync, new SyncRequest(values.readPath()));
      default -> sessionCall();
    };
  }

  /** What a client sends after it reconnects, having missed a few changes. */
  Function<Transcript, Call> restoreWatches() {
    int missed = random.nextInt(20);
    boolean persistent = random.nextBoolean();
    List<List<String>> paths = Stream.generate(() -> some(values::watchedPath)).limit(5).toList();
    return transcript -> {
      long zxid = transcript.zxidBefore(missed);
      return persistent
          ? Call.of(
              OpCode.setWatches2,
              new SetWatches2(
                  zxid, paths.get(0), paths.get(1), paths.get(2), paths.get(3), paths.get(4)))
          : Call.of(
              OpCode.setWatches, new SetWatches(zxid, paths.get(0), paths.get(1), paths.get(2)));
    };
  }

  private Call write() {
    return switch (random.nextInt(10)) {
      case 0, 1, 2, 3, 4 -> create();
      case 5, 6 -> Call.of(OpCode.delete, new DeleteRequest(values.path(), values.version()));
      default ->
          Call.of(
              OpCode.setData, new SetDataRequest(values.path(), values.data(), values.version()));
    };
  }

  private Call setAcl() {
    return Call.of(OpCode.setACL, new SetACLRequest(values.path(), values.acl(), values.version()));
  }

  private Call create() {
    CreateMode mode =
        values.oneIn(3) ? CreateMode.PERSISTENT : values.pick(List.of(CreateMode.values()));
    String path = mode.isSequential() ? values.sequentialPrefix() : values.path();
    int flags = values.oneIn(100) ? 99 : mode.toFlag();
    if (mode.isTTL()) {
      long ttl = values.oneIn(10) ? values.pick(List.of(0L, -1L, Long.MAX_VALUE)) : 3_600_000;
      return Call.of(
          OpCode.createTTL, new CreateTTLRequest(path, values.data(), values.acl(), flags, ttl));
    }
    int type = values.oneIn(2) ? OpCode.create : OpCode.create2;
    return Call.of(
        mode.isContainer() ? OpCode.createContainer : type,
        new CreateRequest(path, values.data(), values.acl(), flags));
  }

  private Call multiPart() {
    return values.oneIn(5)
        ? Call.of(OpCode.check, new CheckVersionRequest(values.path(), values.version()))
        : write();
  }

  private Call read() {
    return values.oneIn(3)
        ? Call.of(OpCode.getChildren, new GetChildrenRequest(values.readPath(), watch()))
        : Call.of(OpCode.getData, new GetDataRequest(values.readPath(), watch()));
  }

  private Call watchCall() {
    String path = values.watchedPath();
    int kind = values.oneIn(30) ? 9 : 1 + random.nextInt(5);
    return switch (random.nextInt(3)) {
      case 0 ->
          Call.of(
              OpCode.addWatch,
              new AddWatchRequest(
                  values.oneIn(9) ? values.path() : path, kind == 9 ? kind : kind % 2));
      case 1 -> Call.of(OpCode.checkWatches, new CheckWatchesRequest(path, kind));
      default -> Call.of(OpCode.removeWatches, new RemoveWatchesRequest(path, kind));
    };
  }

  private Call sessionCall() {
    return switch (random.nextInt(5)) {
      case 0 -> Call.ping();
      case 1 -> Call.addAuth("digest", values.pick(RandomValues.PASSWORDS));
      case 2 -> Call.addAuth("ip", "");
      case 3 -> Call.of(OpCode.reconfig, new ReconfigRequest(null, "9", null, -1));
      default -> Call.of(OpCode.whoAmI);
    };
  }

  private String ephemeralPrefix() {
    return values.oneIn(10) ? values.pick(List.of("", " ", " / ")) : values.readPath();
  }

  private boolean watch() {
    return random.nextBoolean();
  }

  private <T> List<T> some(Supplier<T> item) {
    return Stream.generate(item).limit(values.pick(List.of(0, 1, 1, 2, 2, 3, 5))).toList();
  }
}
