package org.securekeeper.server.entry;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.WriteBufferWaterMark;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import org.apache.zookeeper.server.HookedCnxn;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.Backend;
import org.securekeeper.server.backup.OwnerDoor;
import org.securekeeper.server.config.FrameLimits;
import org.securekeeper.server.enclaves.EnclavePool;
import org.securekeeper.server.ledger.Vouchers;
import org.securekeeper.server.monitor.Count;
import org.securekeeper.server.monitor.SparingLog;
import org.securekeeper.server.monitor.TrailWriter;

/** Lets connections in, and holds what they share. */
public final class Entrance {
  private static final SparingLog LOG = new SparingLog(Entrance.class);
  private static final WriteBufferWaterMark UNSENT = new WriteBufferWaterMark(256 << 10, 1 << 20);

  /**
   * The most that one call takes. With what it grows to, it fits the buffers that the core keeps
   * between calls. A call to a guest costs more than it does to allocate larger ones each time.
   */
  final int callBytes;

  final EnclavePool pool;
  final Vouchers vouchers;
  final FrameLimits limits;
  final TrailWriter trail;
  private final OwnerDoor door;
  final Supplier<@Nullable String> refusal;
  final IntConsumer unknownEpochs;
  final Set<EntryHandler> connections = ConcurrentHashMap.newKeySet();

  /**
   * @param refusal gives the reason why no client is served, or null if clients are
   * @param unknownEpochs hears of payloads that are newer than the bundle, and must not block
   */
  public Entrance(
      Backend backend,
      EnclavePool pool,
      Vouchers vouchers,
      FrameLimits limits,
      TrailWriter trail,
      OwnerDoor door,
      Supplier<@Nullable String> refusal,
      IntConsumer unknownEpochs) {
    this.callBytes = backend.hasGuest() ? 192 << 10 : 48 << 10;
    this.pool = pool;
    this.vouchers = vouchers;
    this.limits = limits;
    this.trail = trail;
    this.door = door;
    this.refusal = refusal;
    this.unknownEpochs = unknownEpochs;
  }

  /** The first handler of a new connection, which has {@code timeout} to get a session. */
  public ChannelHandler admit(Channel channel, HookedCnxn cnxn, Duration timeout) {
    channel.config().setWriteBufferWaterMark(UNSENT);
    Runnable check = () -> dropIfSessionless(channel, cnxn);
    Future<?> deadline = channel.eventLoop().schedule(check, timeout.toMillis(), MILLISECONDS);
    channel.closeFuture().addListener(closed -> deadline.cancel(false));
    return new Doorway(refusal, door, () -> new EntryHandler(this, channel, cnxn));
  }

  /** Has each connection call its enclave, and so meet whatever has changed. */
  public void wakeAll() {
    connections.forEach(EntryHandler::wake);
  }

  /** From here on, the session's own timeout ends a silent connection. */
  private static void dropIfSessionless(Channel channel, HookedCnxn cnxn) {
    if (cnxn.getSessionId() == 0 && !OwnerDoor.isOwners(channel)) {
      LOG.warn(
          "Dropping {}: no session within securekeeper.handshakeTimeoutMs",
          channel.remoteAddress());
      Count.DROPPED_CONNECTIONS.add(1);
      var unused = channel.close();
    }
  }
}
