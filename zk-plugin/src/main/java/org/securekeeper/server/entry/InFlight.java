package org.securekeeper.server.entry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import org.apache.zookeeper.ClientCnxn;
import org.apache.zookeeper.MultiResponse;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.server.HookedCnxn;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.entry.Call.Cost;
import org.securekeeper.server.ledger.Vouchers;

/**
 * A connection's requests, from the enclave's output until ZooKeeper has answered them. ZooKeeper
 * answers all that it is given, so it gets reads no faster than the client takes the replies.
 */
final class InFlight implements HookedCnxn.Outlet {
  /** A read waits while this many bytes of replies are unread or on their way. */
  private static final int PACE = 2 << 20;

  /** Another client may enlarge a node before the read runs, so no read counts as less. */
  private static final int LEAST = PACE / 128;

  /** Past this, reads are left to ZooKeeper's threads, so that the loop can serve others. */
  private static final long ANSWERING_NANOS = 2_000_000;

  /** Where a request's path starts, behind its length, xid, opcode and the path's length. */
  private static final int PATH_AT = 16;

  /** A reply of a header alone with this xid tells the enclave that a pulse has come. */
  private static final int PULSE_XID = -10;

  private static final int HEADER = 16;

  /** A request inside ZooKeeper, with the bytes that it may bring back and those that it writes. */
  private record Sent(Call call, long reply, int written) {}

  private final HookedCnxn cnxn;
  private final Replies replies;
  private final int multiReadBytes;

  /** Only the event loop uses this. The enclave's limit on pending requests bounds it. */
  private final ArrayDeque<Call> waiting = new ArrayDeque<>();

  private volatile boolean covered;

  /** This object's monitor guards this and all below, and keeps replies in their order. */
  private final ArrayDeque<Sent> sent = new ArrayDeque<>();

  private long expected;
  private long written;
  private long largeWrites;
  private long answered;
  private boolean vouched;

  InFlight(HookedCnxn cnxn, Replies replies, int multiReadBytes) {
    this.cnxn = cnxn;
    this.replies = replies;
    this.multiReadBytes = multiReadBytes;
  }

  void add(Call call) {
    waiting.add(call);
  }

  /** The enclave keeps this connection's watches from now on. */
  void cover() {
    covered = true;
  }

  /** Whether {@link #submit} would pass anything on. */
  boolean isReady() {
    Call next = waiting.peek();
    return next != null && cnxn.takesRequests() && (!next.cost().mayBeLarge() || hasRoom());
  }

  /** Gives ZooKeeper the requests that may go. It may answer some before this returns. */
  void submit() {
    long start = System.nanoTime();
    for (long spent = 0; isReady(); spent = System.nanoTime() - start) {
      Call call = waiting.remove();
      cnxn.submit(call.frame(), enter(call, spent < ANSWERING_NANOS));
    }
  }

  private synchronized boolean hasRoom() {
    return replies.bytes() + expected < PACE;
  }

  /** Returns whether the event loop may answer it. */
  private synchronized boolean enter(Call call, boolean hasTime) {
    // The first request behind the connect gets behind those of the session's earlier connections.
    boolean lone = call.cost().isRead() && hasTime && sent.isEmpty() && answered > 1;
    if (call.cost() != Cost.ASIDE) {
      int writes = call.cost() == Cost.WRITE ? call.frame().readableBytes() : 0;
      Sent entered = new Sent(call, replyBytes(call, lone), writes);
      sent.add(entered);
      count(entered, 1);
      vouched |= call.query() != null;
    }
    return lone;
  }

  /** The connection's own writes that are still on their way may enlarge what it reads. */
  private long replyBytes(Call call, boolean lone) {
    if (call.cost() == Cost.ANY) {
      return PACE;
    } else if (!call.cost().mayBeLarge() || lone) {
      return 0;
    }
    String path = call.frame().toString(PATH_AT, call.pathLength(), UTF_8);
    boolean lists = call.cost() == Cost.LISTING;
    long now = ReplySizes.of(cnxn.database().getNode(path), lists);
    return Math.max(LEAST, now + (lists ? written : largeWrites));
  }

  private void count(Sent request, long sign) {
    expected += sign * request.reply;
    written += sign * request.written;
    largeWrites += request.written > LEAST ? sign * request.written : 0;
  }

  @Override
  public boolean passes(int xid, MultiResponse results) {
    Sent request = oldestIf(xid);
    if (request == null || request.call.cost() == Cost.WRITE) {
      return true;
    }
    // ZooKeeper stops at the same limit, but counts neither headers nor the exempt parts.
    List<OpResult> parts = results.getResultList();
    request.call.exempt().forEach(part -> part.fillIn(parts, cnxn.database()));
    return parts.stream().mapToLong(ReplySizes::of).sum() <= multiReadBytes;
  }

  @Override
  public boolean wantsEveryEvent() {
    return covered;
  }

  @Override
  public synchronized void take(ByteBuffer[] parts) {
    int xid = parts.length == 1 ? 0 : parts[1].getInt(0);
    Sent request = oldestIf(xid);
    byte[] query = null;
    if (request != null) {
      count(sent.remove(), -1);
      answered++;
      query = request.call.query();
    } else if (xid == ClientCnxn.NOTIFICATION_XID && vouched) {
      query = Vouchers.queryOf(parts[2]);
    }
    replies.add(parts, cnxn.getSessionId(), query);
  }

  /** Call this on the thread that applies the pulse which the query is about. */
  synchronized void answerPing(byte[] query) {
    ByteBuffer frame = ByteBuffer.allocate(Integer.BYTES + HEADER).putInt(HEADER).putInt(PULSE_XID);
    replies.add(new ByteBuffer[] {frame.clear()}, cnxn.getSessionId(), query);
  }

  private synchronized @Nullable Sent oldestIf(int xid) {
    Sent oldest = sent.peek();
    return oldest != null && oldest.call.xid() == xid ? oldest : null;
  }
}
