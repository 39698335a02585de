package org.securekeeper.server.entry;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.server.CoverAid;
import org.apache.zookeeper.server.HookedCnxn;
import org.securekeeper.base.SafeText;
import org.securekeeper.server.ledger.ReplyQueue;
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
  private static final int ASK = 8;
  private static final int LIE = 9;
  private static final int OWNER = 10;
  static final int TRAIL = 11;
  private static final int COVER = 12;

  private final Entrance entrance;
  private final HookedCnxn cnxn;
  private final ReplyQueue replies;
  private boolean identified;
  private OptionalInt wantedPage = OptionalInt.empty();

  Notices(Entrance entrance, HookedCnxn cnxn, ReplyQueue replies) {
    this.replies = replies;
    this.entrance = entrance;
    this.cnxn = cnxn;
  }

  /** Whether the handshake has finished. */
  boolean identified() {
    return identified;
  }

  /** The page of rules without which the last call could not go on. */
  OptionalInt wantedPage() {
    return wantedPage;
  }

  void handle(ByteBuf notices) {
    wantedPage = OptionalInt.empty();
    while (notices.isReadable()) {
      int kind = notices.readInt();
      ByteBuf body = notices.readSlice(notices.readInt());
      switch (kind) {
        case IDENTITY -> identify(body.toString(UTF_8));
        case ENDED -> ended(body.toString(UTF_8));
        case DAMAGED -> damaged(body.toString(UTF_8));
        case DENIED -> Count.DENIALS.add(1);
        case UNKNOWN_EPOCH -> entrance.unknownEpochs.accept(body.readInt());
        case WANTS_PAGE -> wantedPage = OptionalInt.of(body.readInt());
        case ADVICE ->
            LOG.warn("The client at {}: {}", cnxn.getRemoteSocketAddress(), body.toString(UTF_8));
        case ASK -> replies.expect(body.readInt(), ByteBufUtil.getBytes(body));
        case LIE -> lie(body.toString(UTF_8));
        case OWNER -> cnxn.addAuthInfo(new Id("super", ""));
        case TRAIL -> {} // The session has kept it.
        case COVER -> cover(body);
        default -> throw new IllegalStateException("The enclave gave the unknown notice " + kind);
      }
    }
  }

  private void cover(ByteBuf notice) {
    int xid = notice.readInt();
    List<CoverAid.Part> exempt = new ArrayList<>();
    while (notice.isReadable()) {
      exempt.add(
          new CoverAid.Part(
              notice.readInt(),
              notice.readInt(),
              notice.readSlice(notice.readInt()).toString(UTF_8)));
    }
    cnxn.aid(new CoverAid(xid, exempt));
  }

  private void identify(String id) {
    identified = true;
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
