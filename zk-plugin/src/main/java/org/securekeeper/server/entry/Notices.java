package org.securekeeper.server.entry;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntConsumer;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.server.CounterRaise;
import org.apache.zookeeper.server.HookedCnxn;
import org.securekeeper.base.SafeText;
import org.securekeeper.server.monitor.Count;
import org.securekeeper.server.monitor.SparingLog;

/** Acts on what an entry enclave says about one connection. No notice holds plaintext. */
final class Notices {
  private static final SparingLog LOG = new SparingLog(Notices.class);

  /** Apart from the rest, so that failed handshakes cannot crowd out a report of damage. */
  private static final SparingLog DAMAGE = new SparingLog(Notices.class);

  private static final String SUPER_USER = "zookeeper.X509AuthenticationProvider.superUser";
  private static final int IDENTITY = 1;
  private static final int ENDED = 2;
  private static final int DAMAGED = 3;
  private static final int DENIED = 4;
  private static final int UNKNOWN_EPOCH = 5;
  private static final int WANTS_PAGE = 6;
  private static final int ADVICE = 7;
  private static final int REQUEST = 8;
  private static final int LIE = 9;
  private static final int OWNER = 10;
  private static final int TRAIL = 11;
  private static final int COVER = 12;
  private static final int PULSE = 13;
  private static final Call.Cost[] COSTS = Call.Cost.values();

  private final Entrance entrance;
  private final HookedCnxn cnxn;
  private final InFlight requests;
  private String client = "";
  private boolean overShare;
  private List<ExemptPart> exempt = List.of();

  Notices(Entrance entrance, HookedCnxn cnxn, InFlight requests) {
    this.entrance = entrance;
    this.cnxn = cnxn;
    this.requests = requests;
  }

  /** Whether the handshake has finished. */
  boolean identified() {
    return !client.isEmpty();
  }

  /** Whether the client's records take so much of the audit trail's disk that it must go. */
  boolean isOverItsShare() {
    return overShare;
  }

  /**
   * Call this while holding the enclave, so that its records reach the audit trail in their order.
   *
   * @param frames the same call's output for ZooKeeper
   */
  void handle(ByteBuf notices, ByteBuf frames, IntConsumer givePage) {
    while (notices.isReadable()) {
      int kind = notices.readInt();
      ByteBuf body = notices.readSlice(notices.readInt());
      switch (kind) {
        case IDENTITY -> identify(body.toString(UTF_8));
        case ENDED -> ended(body.toString(UTF_8));
        case DAMAGED -> damaged(body.toString(UTF_8));
        case DENIED -> Count.DENIALS.add(1);
        case UNKNOWN_EPOCH -> entrance.unknownEpochs.accept(body.readInt());
        case WANTS_PAGE -> givePage.accept(body.readInt());
        case ADVICE ->
            LOG.warn("The client at {}: {}", cnxn.getRemoteSocketAddress(), body.toString(UTF_8));
        case REQUEST -> request(body, frames);
        case LIE -> lie(body.toString(UTF_8));
        case OWNER -> cnxn.addAuthInfo(CounterRaise.OWNER);
        case TRAIL -> keep(body);
        case COVER -> cover(body);
        case PULSE -> entrance.vouchers.pulse(body.readLong(), cnxn, requests::answerPing);
        default -> throw new IllegalStateException("The enclave gave the unknown notice " + kind);
      }
    }
  }

  private void request(ByteBuf notice, ByteBuf frames) {
    requests.add(
        new Call(
            frames.readSlice(notice.readInt()),
            notice.readInt(),
            COSTS[notice.readInt()],
            notice.readInt(),
            notice.isReadable() ? ByteBufUtil.getBytes(notice) : null,
            exempt));
    exempt = List.of();
  }

  /** It is about the next request. */
  private void cover(ByteBuf notice) {
    requests.cover();
    exempt = new ArrayList<>();
    while (notice.isReadable()) {
      int index = notice.readInt();
      boolean lists = notice.readBoolean();
      exempt.add(new ExemptPart(index, lists, notice.readSlice(notice.readInt()).toString(UTF_8)));
    }
  }

  private void keep(ByteBuf record) {
    entrance.trail.add(record, 0, record.readableBytes());
    charge(record.readableBytes());
  }

  private void charge(int bytes) {
    if (!entrance.trail.shares().charge(client, bytes)) {
      overShare = true;
      LOG.warn(
          "Turning away the client at {}: it has used its share of the audit trail's disk. Make room there",
          cnxn.getRemoteSocketAddress());
    }
  }

  private void identify(String id) {
    client = id;
    // No request is taken before the connect reply, so a client in a loop adds no record.
    charge(0);
    Count.HANDSHAKES.add(1);
    if (id.equals(System.getProperty(SUPER_USER))) {
      cnxn.addAuthInfo(new Id("super", id));
    }
    cnxn.addAuthInfo(new Id("x509", id));
  }

  private void ended(String reason) {
    if (!reason.isEmpty()) {
      LOG.warn(
          "The enclave ended the connection from {}: {}", cnxn.getRemoteSocketAddress(), reason);
    }
  }

  private void lie(String storedPath) {
    Count.LEDGER_LIES.add(1);
    DAMAGE.warn(
        "The ledger contradicts this host: an answer for session 0x{} was false at {}",
        Long.toHexString(cnxn.getSessionId()),
        storedPath.isEmpty() ? "no one path" : SafeText.escape(storedPath));
  }

  private void damaged(String storedPath) {
    Count.INTEGRITY_FAILURES.add(1);
    if (!storedPath.isEmpty()) {
      DAMAGE.warn("Stored data failed its integrity check at {}", SafeText.escape(storedPath));
    }
  }
}
