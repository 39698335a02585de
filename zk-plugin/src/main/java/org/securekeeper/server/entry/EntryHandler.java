package org.securekeeper.server.entry;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.util.Comparator;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.zookeeper.server.HookedCnxn;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.enclave.Fault;
import org.securekeeper.server.enclaves.EnclavePool;
import org.securekeeper.server.ledger.ReplyQueue;
import org.securekeeper.server.monitor.Count;
import org.securekeeper.server.monitor.SparingLog;

/**
 * The entry hook: moves one connection's bytes between the socket, its enclave and ZooKeeper.
 *
 * <p>Reads and replies are queued, and one ecall takes all that a {@link Turn} of the event loop
 * brought. All but {@link #wake} and {@link #post} runs on that loop.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write or close ends in channelInactive.
final class EntryHandler extends ChannelDuplexHandler {
  private static final SparingLog LOG = new SparingLog(EntryHandler.class);
  static final Comparator<EntryHandler> BY_ENCLAVE =
      Comparator.comparingLong(connection -> connection.enclaveNumber);

  private static final int STATE_ENDED = 1;
  private static final int STATE_FULL = 2;

  /** How long a closing connection has to take its last replies. */
  private static final long LINGER_SECONDS = 10;

  private static final long HANG_UP_MILLIS = 50;

  private final Entrance entrance;
  private final Channel channel;
  private final HookedCnxn cnxn;
  private final Notices notices;
  private final RequestGate gate;
  private final ByteQueue fromClient = new ByteQueue();
  private final ReplyQueue posted;
  private final AtomicBoolean scheduled = new AtomicBoolean();
  private final ReplyBudget budget = new ReplyBudget();
  private final ReplyBacklog replies = new ReplyBacklog(budget);
  private final Turn turn;

  @SuppressWarnings("NullAway.Init") // Netty calls handlerAdded first.
  private ChannelHandlerContext ctx;

  @SuppressWarnings("NullAway.Init")
  private SocketWriter socket;

  private @Nullable CompletableFuture<EnclavePool.Slot> granted;
  private @Nullable EntrySession session;
  private @Nullable Future<?> linger;
  private long enclaveNumber;
  private boolean woken;
  private boolean enclaveFull;
  private boolean zooKeeperClosed;
  private boolean ended;

  EntryHandler(Entrance entrance, Channel channel, HookedCnxn cnxn) {
    this.entrance = entrance;
    this.channel = channel;
    this.cnxn = cnxn;
    this.turn = Turn.of(channel.eventLoop());
    this.posted = entrance.ledger.newReplyQueue(() -> cnxn.getSessionId(), this::pumpSoon);
    this.notices = new Notices(entrance, cnxn, posted);
    int multiReadBytes = entrance.limits.multiReadBytes(entrance.pool.sharesEnclaves());
    this.gate = new RequestGate(cnxn::database, multiReadBytes);
  }

  @Override
  public void handlerAdded(ChannelHandlerContext ctx) {
    this.ctx = ctx;
    this.socket = new SocketWriter(ctx);
    cnxn.divertReplies(this::post);
    cnxn.refuseResults(gate::refuses);
    entrance.connections.add(this);
    takeSlot();
  }

  /** Calls the enclave soon, even with nothing to pass. Any thread may ask. */
  void wake() {
    channel
        .eventLoop()
        .execute(
            () -> {
              woken = true;
              pumpSoon();
            });
  }

  @Override
  public void channelRead(ChannelHandlerContext ctx, Object message) {
    fromClient.add((ByteBuf) message);
    if (ended) {
      fromClient.clear();
    } else if (fromClient.bytes() >= EntrySession.CLIENT_BYTES) {
      updateReading();
    }
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext ctx) {
    pumpSoon();
  }

  /** Replies come through {@link #post}. What comes this way is ZooKeeper's wait for them to go. */
  @Override
  public void write(ChannelHandlerContext ctx, Object message, ChannelPromise promise) {
    ByteBuf bytes = (ByteBuf) message;
    if (bytes.isReadable()) {
      post(new ByteBuffer[] {ByteBuffer.wrap(ByteBufUtil.getBytes(bytes))});
    }
    bytes.release();
    // ZooKeeper waits for this only to close, and close() waits for the queue.
    promise.trySuccess();
  }

  @Override
  public void flush(ChannelHandlerContext ctx) {}

  @Override
  public void close(ChannelHandlerContext ctx, ChannelPromise promise) {
    channel.closeFuture().addListener(closed -> promise.trySuccess());
    if (session == null && !ended) {
      abort();
    } else if (!ended) {
      zooKeeperClosed = true;
      limitLinger();
      pumpSoon();
    }
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext ctx) {
    pumpSoon();
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext ctx, Object event) {
    // ZooKeeper's throttle sets autoRead as if it were alone.
    ctx.fireUserEventTriggered(event);
    updateReading();
  }

  @Override
  public void channelInactive(ChannelHandlerContext ctx) {
    // What a client sent before it hung up reaches ZooKeeper, unless it is being held back.
    while (session != null && (woken || !fromClient.isEmpty())) {
      turn.serveNow(this);
    }
    end();
    if (linger != null) {
      linger.cancel(false);
    }
    ctx.fireChannelInactive();
  }

  private void takeSlot() {
    granted = entrance.pool.take(channel.eventLoop());
    if (granted == null) {
      LOG.warn(
          "Refusing {}: all enclaves are in use. Raise securekeeper.maxEnclaves or"
              + " securekeeper.clientsPerEnclave",
          channel.remoteAddress());
      Count.REFUSED_CONNECTIONS.add(1);
      abort();
    } else {
      granted.thenAcceptAsync(this::occupy, channel.eventLoop());
    }
  }

  private void occupy(EnclavePool.Slot slot) {
    EntrySession opening = new EntrySession(entrance, slot);
    if (ended) {
      opening.close();
      return;
    }
    try {
      opening.open();
    } catch (EnclaveException e) {
      opening.close();
      if (e.fault() == Fault.DEAD) {
        takeSlot();
      } else {
        abort();
      }
      return;
    }
    session = opening;
    enclaveNumber = opening.enclaveNumber();
    pumpSoon();
  }

  /** Takes a reply from any thread. Those that come before the loop's next turn share an ecall. */
  private void post(ByteBuffer[] reply) {
    if (budget.admit(reply)) {
      posted.add(reply);
    }
    pumpSoon();
  }

  private void pumpSoon() {
    if (!scheduled.get() && scheduled.compareAndSet(false, true)) {
      turn.add(this);
    }
  }

  private void collectReplies() {
    if (budget.isOverdrawn() && !ended) {
      LOG.warn("Dropping {}: it asks for more than it reads", channel.remoteAddress());
      Count.DROPPED_CONNECTIONS.add(1);
      abort();
    }
    if (!posted.release(this::collect) && !ended) {
      abort();
    }
  }

  private void collect(@Nullable ByteBuffer voucher, ByteBuffer[] reply) {
    gate.answered(reply);
    if (!ended) {
      replies.add(voucher, reply);
    }
  }

  /** ZooKeeper's close comes behind the replies that still wait for a voucher. */
  private boolean closeIsDue() {
    return zooKeeperClosed && posted.isEmpty();
  }

  private boolean hasWork() {
    return woken
        || !fromClient.isEmpty()
        || (replies.isEmpty() ? closeIsDue() : channel.isWritable());
  }

  /** As {@link #prepare}, for a connection that has waited for its turn. */
  boolean takeTurn() {
    scheduled.set(false);
    return prepare();
  }

  /** Returns whether there is anything for the enclave. */
  boolean prepare() {
    collectReplies();
    if (entrance.refusal.get() != null && !ended) {
      abort();
    }
    return session != null && hasWork();
  }

  @Nullable EntrySession session() {
    return session;
  }

  /** A connection that has ended since it was prepared writes an empty part. */
  void writePart(ByteBuf input) {
    woken = false;
    if (session == null) {
      input.writeInt(0);
    } else {
      session.writePart(input, fromClient, replies, channel.isWritable(), closeIsDue());
    }
  }

  /** Takes the output for this connection's part. A failure here ends no other connection. */
  void deliver(ByteBuf output) {
    if (ended) {
      return;
    }
    try {
      distribute(output);
      if (session != null && notices.wantedPage().isPresent()) {
        session.givePage(notices.wantedPage().getAsInt());
        woken = true;
      }
    } catch (RuntimeException e) {
      abort();
      if (!(e instanceof EnclaveException)) {
        ctx.fireExceptionCaught(e);
      }
    }
    updateReading();
    if (hasWork()) {
      pumpSoon();
    }
  }

  private void distribute(ByteBuf output) {
    int state = output.readInt();
    // ZooKeeper may keep what it gets, and the output buffer is shared.
    byte[] toZooKeeper = new byte[output.readInt()];
    output.readBytes(toZooKeeper);
    ByteBuf toClient = output.readSlice(output.readInt());
    notices.handle(output);
    socket.send(toClient);
    enclaveFull = (state & STATE_FULL) != 0;
    if (!zooKeeperClosed) {
      forward(toZooKeeper);
    }
    if ((state & STATE_ENDED) != 0) {
      end();
      limitLinger();
      ctx.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(sent -> hangUp());
    }
  }

  private void forward(byte[] toZooKeeper) {
    if (cnxn.getSessionId() != 0) {
      gate.add(toZooKeeper);
      gate.release(replies.bytes(), ctx::fireChannelRead);
    } else if (toZooKeeper.length > 0) {
      // The connect request, or a four-letter word.
      ctx.fireChannelRead(Unpooled.wrappedBuffer(toZooKeeper));
    }
  }

  /** The Java client tells its watchers of a disconnect if the hang-up overtakes its own close. */
  private void hangUp() {
    if (cnxn.getSessionId() == 0) {
      ctx.close();
    } else {
      ctx.executor().schedule(this::abort, HANG_UP_MILLIS, MILLISECONDS);
    }
  }

  private void updateReading() {
    boolean read =
        !ended
            && !enclaveFull
            && !replies.isBehind()
            && fromClient.bytes() < EntrySession.CLIENT_BYTES
            && (cnxn.getInterestOps() & SelectionKey.OP_READ) != 0;
    if (read != channel.config().isAutoRead()) {
      channel.config().setAutoRead(read);
    }
  }

  private void limitLinger() {
    if (linger == null && channel.isActive()) {
      linger = ctx.executor().schedule(this::abort, LINGER_SECONDS, SECONDS);
    }
  }

  void abort() {
    end();
    ctx.close();
  }

  private void end() {
    if (ended) {
      return;
    }
    ended = true;
    entrance.connections.remove(this);
    fromClient.clear();
    replies.close();
    if (granted != null) {
      granted.cancel(false);
    }
    if (session != null) {
      if (!notices.identified()) {
        Count.HANDSHAKE_FAILURES.add(1);
      }
      session.close();
      session = null;
    }
  }
}
