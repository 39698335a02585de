package org.apache.zookeeper.server;

import io.netty.channel.Channel;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.jute.Record;
import org.apache.zookeeper.ClientCnxn;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.MultiResponse;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.proto.Create2Response;
import org.apache.zookeeper.proto.CreateResponse;
import org.apache.zookeeper.proto.ReplyHeader;
import org.apache.zookeeper.proto.SetDataResponse;
import org.jspecify.annotations.Nullable;

/**
 * A connection whose replies can go round Netty's pipeline, which would spend a task, a promise and
 * a composite buffer on each. It sits in ZooKeeper's package to be constructed; it is no API.
 */
public final class HookedCnxn extends NettyServerCnxn {
  private volatile @Nullable Consumer<ByteBuffer[]> outlet;
  private volatile Predicate<MultiResponse> tooLarge = results -> false;
  private volatile @Nullable CoverAid cover;
  private volatile List<Id> identities;

  /** The requests in ZooKeeper's pipeline. One that is dropped there stays counted. */
  private final AtomicInteger ahead = new AtomicInteger();

  /** The first request always queues, to get behind those of the session's earlier connections. */
  private boolean hasQueued;

  HookedCnxn(Channel channel, ZooKeeperServer server, NettyServerCnxnFactory factory) {
    super(channel, server, factory);
    identities = super.getAuthInfo();
  }

  /** From now on {@code outlet} gets the parts of each reply, on the thread that made it. */
  public void divertReplies(Consumer<ByteBuffer[]> outlet) {
    this.outlet = outlet;
  }

  /** From now on a multiRead whose results are {@code tooLarge} fails with BADARGUMENTS. */
  public void refuseResults(Predicate<MultiResponse> tooLarge) {
    this.tooLarge = tooLarge;
  }

  /**
   * Call this before ZooKeeper gets the request. The enclave has one such request out at a time.
   */
  public void aid(CoverAid next) {
    cover = next;
  }

  /** ZooKeeper's own copies a hash set for each request. */
  @Override
  public List<Id> getAuthInfo() {
    return identities;
  }

  @Override
  public synchronized void addAuthInfo(Id id) {
    super.addAuthInfo(id);
    identities = super.getAuthInfo();
  }

  @Override
  public synchronized boolean removeAuthInfo(Id id) {
    boolean removed = super.removeAuthInfo(id);
    identities = super.getAuthInfo();
    return removed;
  }

  @Override
  public void process(WatchedEvent event, @Nullable List<ACL> acl) {
    if (cover == null) {
      super.process(event, acl);
      return;
    }
    ReplyHeader header = new ReplyHeader(ClientCnxn.NOTIFICATION_XID, event.getZxid(), 0);
    try {
      int size = sendResponse(header, CoverAid.mark(event, acl, this, zkServer), "notification");
      ServerMetrics.getMetrics().WATCH_BYTES.add(size);
    } catch (IOException e) {
      close(DisconnectReason.IO_EXCEPTION);
    }
  }

  /** The tree that this connection's session reads. */
  public ZKDatabase database() {
    return zkServer.getZKDatabase();
  }

  /** ZooKeeper hangs up on a session that has moved, but overlooks one whose write has a ticket. */
  @Override
  public int sendResponse(
      ReplyHeader header, Record body, String tag, String cacheKey, Stat stat, int opcode)
      throws IOException {
    if (header.getErr() == Code.SESSIONMOVED.intValue()) {
      sendCloseSession();
      return 0;
    }
    int size = super.sendResponse(header, body, tag, cacheKey, stat, opcode);
    // What is answered on the event loop has not been in the pipeline.
    if (header.getXid() != ClientCnxn.NOTIFICATION_XID && !getChannel().eventLoop().inEventLoop()) {
      ahead.decrementAndGet();
    }
    return size;
  }

  void entersPipeline() {
    hasQueued = true;
    ahead.incrementAndGet();
  }

  /** Whether a request may be answered now, on the event loop. */
  boolean hasNothingAhead() {
    // While throttled, a reply could start ZooKeeper's frame parser inside itself.
    return hasQueued && ahead.get() == 0 && (getInterestOps() & SelectionKey.OP_READ) != 0;
  }

  @Override
  protected ByteBuffer[] serialize(
      ReplyHeader header, Record body, String tag, String cacheKey, Stat stat, int opcode)
      throws IOException {
    CoverAid aid = cover;
    if (aid != null && aid.xid() == header.getXid() && body instanceof MultiResponse results) {
      aid.readExempt(results, database());
    }
    if (body instanceof MultiResponse results && tooLarge.test(results)) {
      header.setErr(Code.BADARGUMENTS.intValue());
      return super.serialize(header, null, tag, cacheKey, stat, opcode);
    }
    // A write with a ticket fails only as it is applied, which leaves a body that cannot be
    // written.
    boolean failedWrite =
        header.getErr() != 0
            && (body instanceof CreateResponse
                || body instanceof Create2Response
                || body instanceof SetDataResponse);
    return super.serialize(header, failedWrite ? null : body, tag, cacheKey, stat, opcode);
  }

  /** ZooKeeper calls this only while it runs, and before it submits this client's first request. */
  @Override
  public void setSessionId(long id) {
    ThrottlerBypass.install(zkServer);
    super.setSessionId(id);
  }

  @Override
  protected byte[] serializeRecord(Record record) {
    return ReplyArchive.serialize(record);
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // closeConn is a marker.
  public void sendBuffer(ByteBuffer... parts) {
    Consumer<ByteBuffer[]> diverted = outlet;
    if (diverted == null || parts[0] == ServerCnxnFactory.closeConn) {
      super.sendBuffer(parts);
    } else {
      diverted.accept(parts);
      packetSent();
    }
  }
}
