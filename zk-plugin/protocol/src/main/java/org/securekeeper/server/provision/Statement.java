package org.securekeeper.server.provision;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;

/**
 * What a ledger says of its state. Reading one proves nothing: only its HMAC does.
 *
 * @param number the generation's, or 0 for a state that was taken from the tree
 * @param cutoff the lowest serial of a bundle whose writes count
 * @param clean whether nothing beyond the head can ever commit in this generation
 * @param seats the committed ones
 * @param notable none unless the state was taken from the tree
 * @param signed the whole statement, which ends in its HMAC
 */
@SuppressWarnings("ArrayRecordComponent")
public record Statement(
    UUID ledger,
    long number,
    UUID generation,
    Point committed,
    Point head,
    long cutoff,
    long nodes,
    boolean clean,
    List<Seat> seats,
    Notable notable,
    byte[] signed) {
  public static final UUID NO_GENERATION = new UUID(0, 0);
  public static final int MAC_LENGTH = 32;
  static final int HASH_LENGTH = 32;

  /** "SKH1". */
  private static final int MAGIC = 0x534b4831;

  /** A place in the chain of transactions. */
  public record Point(long height, long zxid, byte[] hash) {
    private static Point read(FieldReader in) throws ProtocolException {
      return new Point(in.i64(), in.i64(), in.raw(HASH_LENGTH));
    }
  }

  /** A ledger whose endorsements count, and the server that is said to run it. */
  public record Seat(long server, UUID ledger) {
    public static Seat read(FieldReader in) throws ProtocolException {
      return new Seat(in.i64(), in.id());
    }

    public void write(FieldWriter out) {
      out.i64(server).id(ledger);
    }
  }

  /**
   * The nodes that a host may delete unasked, and those whose counters are high or have wrapped.
   */
  public record Notable(long count, List<Node> first) {
    public static final Notable NONE = new Notable(0, List.of());
    public static final int HIGH_COUNTER = 1 << 30;

    public record Node(boolean reapable, int counter, String storedPath) {}

    private static Notable read(FieldReader in) throws ProtocolException {
      long count = in.remaining() == 0 ? 0 : in.i64();
      List<Node> first = new ArrayList<>();
      while (in.remaining() > 0) {
        first.add(new Node(in.raw(1)[0] != 0, in.i32(), new String(in.bytes(), UTF_8)));
      }
      return new Notable(count, first);
    }
  }

  public static Statement decode(byte[] signed) throws ProtocolException {
    FieldReader in =
        new FieldReader(Arrays.copyOf(signed, Math.max(0, signed.length - MAC_LENGTH)));
    if (in.i32() != MAGIC) {
      throw new ProtocolException("it is not a ledger's statement");
    }
    Statement statement =
        new Statement(
            in.id(),
            in.i64(),
            in.id(),
            Point.read(in),
            Point.read(in),
            in.i64(),
            in.i64(),
            in.i32() != 0,
            in.list(Seat::read),
            Notable.read(in),
            signed);
    in.end();
    return statement;
  }
}
