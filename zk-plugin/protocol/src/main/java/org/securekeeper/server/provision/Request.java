package org.securekeeper.server.provision;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;

/**
 * All that a replica ever tells its owner, over TLS or in a file. The enrolment's credential
 * follows it. Apart from the evidence, these are only the host's claims.
 *
 * <p>Every version begins with the fields up to {@code holding}, so that an owner can say which
 * replica must be upgraded.
 *
 * @param cluster in hex, like the measurement
 * @param unknownEpochs epochs that payloads name and the bundle lacks
 * @param problem what the host's operator should fix, or empty
 * @param evidence empty unless the owner has sent a challenge
 * @param ledger present only under a bundle that has the ledger
 * @param early whether its bundle was issued in what is still the future, by the host's clock
 * @param trail if present, the request delivers this, and reports nothing
 */
@SuppressWarnings("ArrayRecordComponent")
public record Request(
    int version,
    String cluster,
    String replica,
    String measurement,
    Holding holding,
    List<Integer> unknownEpochs,
    String problem,
    byte[] evidence,
    Optional<LedgerReport> ledger,
    Custody custody,
    boolean early,
    Duty duty,
    Optional<TrailPiece> trail) {
  public static final int MAX_BYTES = 256 * 1024;
  public static final int MAX_RECEIPT_BYTES = 1024;
  public static final int MAX_UNKNOWN_EPOCHS = 1024;
  public static final int CREDENTIAL_LENGTH = 64;

  private static final String MAGIC = "SKQ";

  /** A request that has nothing else to report. */
  public static Request of(
      int version,
      String cluster,
      String replica,
      String measurement,
      Holding holding,
      byte[] evidence) {
    return new Request(
        version,
        cluster,
        replica,
        measurement,
        holding,
        List.of(),
        "",
        evidence,
        Optional.empty(),
        Custody.NONE,
        false,
        Duty.NONE,
        Optional.empty());
  }

  /** A request that only delivers a piece of the audit trail. */
  public static Request delivering(Enrolment from, TrailPiece piece) {
    byte[] none = {};
    return new Request(
        Protocol.VERSION,
        HexFormat.of().formatHex(from.clusterId()),
        from.replica(),
        "",
        Holding.NOTHING,
        List.of(),
        "",
        none,
        Optional.empty(),
        Custody.NONE,
        false,
        Duty.NONE,
        Optional.of(piece));
  }

  public byte[] encode() {
    FieldWriter out =
        Protocol.begin(MAGIC, version).string(cluster).string(replica).string(measurement);
    holding.write(out);
    out.list(unknownEpochs, FieldWriter::i32)
        .string(problem.substring(0, Math.min(problem.length(), 1000)))
        .bytes(evidence)
        .bytes(ledger.map(LedgerReport::encode).orElse(new byte[0]));
    custody.write(out);
    return out.i32(early ? 1 : 0)
        .string(duty.mode())
        .i32(duty.clientPort())
        .string(duty.ledgerObstacle())
        .i32(duty.fullness())
        .bytes(trail.map(TrailPiece::encode).orElse(new byte[0]))
        .toBytes();
  }

  /** Reads a request without the credential. Of another version, it reads only the beginning. */
  public static Request decode(ByteBuffer message) throws ProtocolException {
    FieldReader in = new FieldReader(message);
    int version = Protocol.expect(in, MAGIC, "a replica's request");
    Request head =
        of(version, in.text(32), in.text(64), in.text(96), Holding.read(in), new byte[0]);
    if (version != Protocol.VERSION) {
      return head;
    }
    Request request =
        new Request(
            version,
            head.cluster,
            head.replica,
            head.measurement,
            head.holding,
            in.integers(),
            in.text(4096),
            in.bytes(),
            LedgerReport.decode(in.bytes()),
            Custody.read(in),
            in.i32() != 0,
            new Duty(in.text(16), in.i32(), in.text(1024), in.i32()),
            TrailPiece.decode(in.bytes()));
    in.end();
    if (request.unknownEpochs.size() > MAX_UNKNOWN_EPOCHS) {
      throw new ProtocolException("it lists more than " + MAX_UNKNOWN_EPOCHS + " unknown epochs");
    }
    return request;
  }
}
