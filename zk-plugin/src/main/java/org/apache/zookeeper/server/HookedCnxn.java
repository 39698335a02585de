package org.apache.zookeeper.server;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.time.Duration;
import java.util.List;
import org.apache.jute.Record;
import org.apache.zookeeper.ClientCnxn;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.MultiResponse;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.proto.ReplyHeader;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.monitor.SparingLog;

/** ZooKeeper's end of a connection. Requests come from the entry hook, and replies go to it. */
public final class HookedCnxn extends NettyServerCnxn {
  private static final SparingLog LOG = new SparingLog(HookedCnxn.class);

  /** Takes what ZooKeeper says, on the thread that says it. The tree then stands as it was seen. */
  public interface Outlet {
    /** May change the results of a multi or a multiRead. Returns whether they may be sent. */
    boolean passes(int xid, MultiResponse results);

    /** Whether it wants the events that ACLs forbid too, with {@link EventMarks}. */
    boolean wantsEveryEvent();

    /** The length, header and body of a reply or an event. Anything else comes in one part. */
    void take(ByteBuffer[] parts);
  }

  private volatile @Nullable Outlet outlet;
  private boolean mayAnswer;

  HookedCnxn(Channel channel, ZooKeeperServer server, NettyServerCnxnFactory factory) {
    super(channel, server, factory);
  }

  /** Until then, replies go straight to the socket, as that to a four-letter word in plain must. */
  public void divertTo(Outlet outlet) {
    this.outlet = outlet;
  }

  /** False while ZooKeeper throttles this connection. A user event tells of each change. */
  public boolean takesRequests() {
    return (getInterestOps() & SelectionKey.OP_READ) != 0;
  }

  /**
   * Call this on the event loop, with one frame, and only while it {@link #takesRequests}.
   *
   * @param isLoneRead whether it is a read with nothing ahead of it, which the loop may answer
   */
  public void submit(ByteBuf frame, boolean isLoneRead) {
    mayAnswer = isLoneRead;
    try {
      processMessage(frame);
    } finally {
      mayAnswer = false;
    }
  }

  /** Has the leader log a multi that is no client's. No reply comes. */
  public void submitOwn(int cxid, byte[] multi) {
    zkServer.submitRequest(
        new Request(null, 0, cxid, OpCode.multi, RequestRecord.fromBytes(multi), List.of()));
  }

  public EventLoop eventLoop() {
    return getChannel().eventLoop();
  }

  public Duration shortestSessionTimeout() {
    return Duration.ofMillis(zkServer.getMinSessionTimeout());
  }

  /** Whether this thread is passing on a read with nothing ahead of it. */
  static boolean isLoneRead(Request request) {
    return request.cnxn instanceof HookedCnxn cnxn
        && cnxn.eventLoop().inEventLoop()
        && cnxn.mayAnswer;
  }

  public ZKDatabase database() {
    return zkServer.getZKDatabase();
  }

  /** ZooKeeper calls this only while it runs, and before it submits this client's first request. */
  @Override
  public void setSessionId(long id) {
    ThrottlerBypass.install(zkServer);
    super.setSessionId(id);
  }

  @Override
  public void process(WatchedEvent event, @Nullable List<ACL> acl) {
    if (!outlet.wantsEveryEvent()) {
      super.process(event, acl);
      return;
    }
    ReplyHeader header = new ReplyHeader(ClientCnxn.NOTIFICATION_XID, event.getZxid(), 0);
    try {
      int size = sendResponse(header, EventMarks.mark(event, acl, this, zkServer), "notification");
      ServerMetrics.getMetrics().WATCH_BYTES.add(size);
    } catch (IOException e) {
      close(DisconnectReason.IO_EXCEPTION);
    }
  }

  /**
   * A write with a ticket fails only as it is applied. ZooKeeper then forgets to hang up on a
   * session that has moved, and leaves a body that cannot be written.
   */
  @Override
  public int sendResponse(
      ReplyHeader header, Record body, String tag, String cacheKey, Stat stat, int opcode)
      throws IOException {
    if (header.getErr() == Code.SESSIONMOVED.intValue()) {
      sendCloseSession();
      return 0;
    }
    if (body instanceof MultiResponse results) {
      if (header.getErr() == 0 && !outlet.passes(header.getXid(), results)) {
        header.setErr(Code.BADARGUMENTS.intValue());
      }
      if (header.getErr() == Code.BADARGUMENTS.intValue()) {
        LOG.warn(
            "Refusing a multiRead, since its reply would be longer than {} bytes. Split it, or"
                + " raise jute.maxbuffer and multiRead.maxResponseBytes on every replica",
            zkServer.getMultiReadMaxResponseBytes());
      }
    }
    Record kept = header.getErr() == 0 ? body : null;
    return super.sendResponse(header, kept, tag, cacheKey, stat, opcode);
  }

  @Override
  protected byte[] serializeRecord(Record record) {
    return ReplyArchive.serialize(record);
  }

  /** Netty's pipeline would spend a task, a promise and a composite buffer on each reply. */
  @Override
  @SuppressWarnings("ReferenceEquality") // closeConn is a marker.
  public void sendBuffer(ByteBuffer... parts) {
    Outlet diverted = outlet;
    if (diverted == null || parts[0] == ServerCnxnFactory.closeConn) {
      super.sendBuffer(parts);
    } else {
      diverted.take(parts);
      packetSent();
    }
  }
}
