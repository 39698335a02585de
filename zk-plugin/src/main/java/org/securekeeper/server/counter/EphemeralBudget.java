package org.securekeeper.server.counter;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.apache.jute.Record;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.proto.CreateRequest;
import org.apache.zookeeper.proto.DeleteRequest;
import org.apache.zookeeper.server.PrepStep;
import org.apache.zookeeper.server.Request;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.monitor.SparingLog;

/**
 * Closing a session logs all its ephemeral paths in one transaction, and a server cannot start from
 * a log that holds one too large to read. So the leader bounds those paths. Counting them holds up
 * every writer, so it is done once for a session, and the sum is kept exact.
 */
public final class EphemeralBudget implements PrepStep {
  private static final SparingLog LOG = new SparingLog(EphemeralBudget.class);

  private record Change(long session, long bytes) {}

  private final long limit;
  private final LongFunction<Collection<String>> pathsOfSession;
  private final Function<String, Optional<Long>> sessionOfPath;
  private final Map<Long, Long> spent = new HashMap<>();
  private final List<Change> changes = new ArrayList<>();

  public EphemeralBudget(
      long limit,
      LongFunction<Collection<String>> pathsOfSession,
      Function<String, Optional<Long>> sessionOfPath) {
    this.limit = limit;
    this.pathsOfSession = pathsOfSession;
    this.sessionOfPath = sessionOfPath;
  }

  @Override
  public void begin(Request request) {
    changes.clear();
  }

  @Override
  public @Nullable Record check(Request request, @Nullable Record operation)
      throws KeeperException {
    if (operation instanceof CreateRequest create
        && CreateMode.fromFlag(create.getFlags()).isEphemeral()
        && change(request.sessionId, cost(create.getPath())) > limit) {
      LOG.warn(
          "Session 0x{} has all the ephemeral nodes that one session may have. Spread them over"
              + " more sessions, or raise jute.maxbuffer on every replica",
          Long.toHexString(request.sessionId));
      throw new KeeperException.QuotaExceededException(create.getPath());
    } else if (operation instanceof DeleteRequest delete) {
      String path = delete.getPath();
      sessionOfPath.apply(path).ifPresent(session -> change(session, -cost(path)));
    } else if (request.type == OpCode.closeSession) {
      spent.remove(request.sessionId);
    }
    return operation;
  }

  @Override
  public void refused() {
    changes.forEach(change -> spent.merge(change.session, -change.bytes, Long::sum));
    // A create can come after its session's close, which must not leave an entry for ever.
    changes.forEach(change -> spent.remove(change.session, 0L));
  }

  private long change(long session, long bytes) {
    spent.computeIfAbsent(
        session, id -> pathsOfSession.apply(id).stream().mapToLong(EphemeralBudget::cost).sum());
    changes.add(new Change(session, bytes));
    return spent.merge(session, bytes, Long::sum);
  }

  /** Stored paths are ASCII. */
  private static long cost(String path) {
    return (long) Integer.BYTES + path.length();
  }
}
