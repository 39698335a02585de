package org.securekeeper.server.entry;

import static io.netty.handler.codec.ByteToMessageDecoder.MERGE_CUMULATOR;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.zookeeper.server.HookedCnxn;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.enclave.Fault;
import org.securekeeper.server.enclaves.EnclavePool;
import org.securekeeper.server.monitor.Count;
import org.securekeeper.server.monitor.SparingLog;

/**
 * The entry hook: moves one connection's bytes between the socket, its enclave and ZooKeeper.
 *
 * <p>Netty's events only note what has come. The work is done in the event loop's next {@link
 * Turn}, which calls {@link #submit}, {@link #takeTurn}, {@link #writePart} and {@link #deliver}.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write or close ends in channelInactive.
final class EntryHandler extends ChannelDuplexHandler {
  private static final SparingLog LOG = new SparingLog(EntryHandler.class);
  private static final int STATE_ENDED = 1;
  private static final int STATE_FULL = 2;

  /** The most that is read ahead from the client. */
  private static final int CLIENT_BYTES = 128 << 10;

  /** How long a closing connection has to take its last replies. */
  private static final long LINGER_SECONDS = 10;

  private static final long HANG_UP_MILLIS = 50;

  /** Whether it waits for a turn. */
  final AtomicBoolean isDue = new AtomicBoolean();

  private final Entrance entrance;
  private final Channel channel;
  private final HookedCnxn cnxn;
  private final Turn turn;
  private final Replies replies;
  private final InFlight requests;
  private final Notices notices;

  @SuppressWarnings("NullAway.Init") // Netty calls handlerAdded first.
  private ChannelHandlerContext ctx;

  private ByteBuf fromClient = Unpooled.EMPTY_BUFFER;
  private @Nullable CompletableFuture<EnclavePool.Slot> granted;
  private volatile @Nullable EntrySession session;
  private volatile boolean woken;
  private @Nullable Future<?> linger;
  private int state;
  private boolean clientClosed;
  private boolean zooKeeperClosed;
  private boolean ended;

  EntryHandler(Entrance entrance, Channel channel, HookedCnxn cnxn) {
    this.entrance = entrance;
    this.channel = channel;
    this.cnxn = cnxn;
    this.turn = Turn.of(channel.eventLoop(), entrance.callBytes);
    this.replies = new Replies(entrance.vouchers, this::pumpSoon);
    this.requests = new InFlight(cnxn, replies, entrance.limits.multiReadBytes());
    this.notices = new Notices(entrance, cnxn, requests);
  }

  @Override
  public void handlerAdded(ChannelHandlerContext ctx) {
    this.ctx = ctx;
    // Netty would close at the end of the input, before the turn that handles its last bytes.
    channel.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
    cnxn.divertTo(requests);
    entrance.connections.add(this);
    takeSlot();
  }

  @Override
  public void channelRead(ChannelHandlerContext ctx, Object message) {
    if (ended) {
      ((ByteBuf) message).release();
      return;
    }
    fromClient = MERGE_CUMULATOR.cumulate(ctx.alloc(), fromClient, (ByteBuf) message);
    updateReading();
  }

  @Override
  public void channelReadComplete(ChannelHandlerContext ctx) {
    pumpSoon();
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext ctx) {
    pumpSoon();
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext ctx, Object event) {
    clientClosed |= event instanceof ChannelInputShutdownEvent;
    // ZooKeeper's throttle sets autoRead as if it were alone.
    ctx.fireUserEventTriggered(event);
    updateReading();
    pumpSoon();
  }

  /** Replies take another way. This is ZooKeeper's wait for them to go, which it makes to close. */
  @Override
  public void write(ChannelHandlerContext ctx, Object empty, ChannelPromise promise) {
    promise.trySuccess();
  }

  @Override
  public void close(ChannelHandlerContext ctx, ChannelPromise promise) {
    channel.closeFuture().addListener(closed -> promise.trySuccess());
    zooKeeperClosed = true;
    limitLinger();
    pumpSoon();
  }

  @Override
  public void channelInactive(ChannelHandlerContext ctx) {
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
    if (ended) {
      entrance.pool.giveBack(slot);
      return;
    }
    try {
      session = new EntrySession(entrance, slot);
      pumpSoon();
    } catch (EnclaveException e) {
      if (e.fault() == Fault.DEAD) {
        takeSlot();
      } else {
        abort();
      }
    }
  }

  /** Calls the enclave soon, even with nothing to pass. Any thread may ask. */
  void wake() {
    woken = true;
    pumpSoon();
  }

  private void pumpSoon() {
    turn.add(this);
  }

  /** What the client sent before either side ended the connection still counts. */
  void submit() {
    try {
      if (!ended && !zooKeeperClosed) {
        requests.submit();
      }
    } catch (RuntimeException e) {
      fail(e);
    }
    // A reply that comes after this asks for another turn.
    isDue.set(false);
  }

  /** Ends the connection if that is due, and returns whether it has anything for the enclave. */
  boolean takeTurn() {
    if (ended) {
      return false;
    }
    if (replies.areOverdrawn()) {
      LOG.warn("Dropping {}: it asks for more than it reads", channel.remoteAddress());
      Count.DROPPED_CONNECTIONS.add(1);
      abort();
    } else if (replies.areStuck() || entrance.refusal.get() != null) {
      abort();
    } else if ((state & STATE_ENDED) == 0 && session != null && hasWork()) {
      return true;
    } else if (isOver()) {
      end();
      limitLinger();
      ctx.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(sent -> hangUp());
    }
    return false;
  }

  private boolean hasWork() {
    return woken
        || fromClient.isReadable()
        || (replies.isEmpty() ? zooKeeperClosed : replies.haveNext() && channel.isWritable());
  }

  /** As on stock, a client that has ended its output gets only what is ready at once. */
  private boolean isOver() {
    return (state & STATE_ENDED) != 0 || clientClosed || (zooKeeperClosed && session == null);
  }

  EntrySession session() {
    return Objects.requireNonNull(session);
  }

  long enclaveNumber() {
    return session().slot.number;
  }

  boolean uses(EnclavePool.Slot slot) {
    EntrySession own = session;
    return own != null && own.slot == slot;
  }

  void writePart(ByteBuf input) {
    woken = false;
    boolean withReplies = replies.haveNext() && channel.isWritable();
    session().writePart(input, fromClient, replies, withReplies, zooKeeperClosed);
    if (fromClient.isReadable()) {
      fromClient.discardSomeReadBytes();
    } else {
      dropInput();
    }
  }

  /** Takes the output for this connection's part. Nothing here touches another connection. */
  void deliver(ByteBuf output) {
    try {
      state = output.readInt();
      // The output buffer is shared, and a request may have to wait.
      ByteBuf toZooKeeper = Unpooled.copiedBuffer(output.readSlice(output.readInt()));
      ByteBuf toClient = output.readSlice(output.readInt());
      notices.handle(output, toZooKeeper, this::givePage);
      if (notices.isOverItsShare()) {
        abort();
      } else if (toClient.isReadable()) {
        ctx.writeAndFlush(ctx.alloc().directBuffer(toClient.readableBytes()).writeBytes(toClient));
      }
    } catch (RuntimeException e) {
      fail(e);
    }
    updateReading();
    if (requests.isReady() || hasWork() || isOver()) {
      pumpSoon();
    }
  }

  private void givePage(int number) {
    session().givePage(number);
    woken = true;
  }

  private void fail(RuntimeException e) {
    abort();
    if (!(e instanceof EnclaveException)) {
      ctx.fireExceptionCaught(e);
    }
  }

  /** The Java client tells its watchers of a disconnect if the hang-up overtakes its own close. */
  private void hangUp() {
    if (cnxn.getSessionId() == 0 || clientClosed) {
      ctx.close();
    } else {
      ctx.executor().schedule(this::abort, HANG_UP_MILLIS, MILLISECONDS);
    }
  }

  private void updateReading() {
    boolean read =
        !ended
            && (state & STATE_FULL) == 0
            && replies.bytes() <= ReplyBudget.ALLOWANCE
            && fromClient.readableBytes() < CLIENT_BYTES
            && cnxn.takesRequests();
    if (read != channel.config().isAutoRead()) {
      channel.config().setAutoRead(read);
    }
  }

  private void limitLinger() {
    if (linger == null && channel.isActive()) {
      linger = ctx.executor().schedule(this::abort, LINGER_SECONDS, SECONDS);
    }
  }

  private void dropInput() {
    fromClient.release();
    fromClient = Unpooled.EMPTY_BUFFER;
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
    dropInput();
    replies.close();
    if (granted != null) {
      granted.cancel(false);
    }
    EntrySession open = session;
    session = null;
    if (open != null) {
      Count.HANDSHAKE_FAILURES.add(notices.identified() ? 0 : 1);
      open.close();
    }
  }
}
