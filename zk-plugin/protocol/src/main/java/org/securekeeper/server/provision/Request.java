package org.securekeeper.server.provision;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;

/**
 * All that a replica ever tells its owner, over TLS or in a file. The enrolment's credential
 * follows it. Apart from the evidence, these are only the host's claims.
 *
 * @param cluster in hex, like the measurement
 * @param unknownEpochs epochs that payloads name and the bundle lacks
 * @param problem what the host's operator should fix, or empty
 * @param evidence empty unless the owner has sent a challenge
 * @param ledger present only under a bundle that has the ledger, so no older owner meets it
 * @param receipt what came with the last bundle, or empty; an older owner gives none
 * @param idle whether it serves no client now; this travels only with a receipt
 */
@SuppressWarnings("ArrayRecordComponent")
public record Request(
    String cluster,
    String replica,
    String measurement,
    Holding holding,
    List<Integer> unknownEpochs,
    String problem,
    byte[] evidence,
    Versions speaks,
    Optional<LedgerReport> ledger,
    byte[] receipt,
    boolean idle) {
  public static final int MAX_RECEIPT_BYTES = 1024;
  public static final int MAX_BYTES = 256 * 1024;
  public static final int CREDENTIAL_LENGTH = 64;

  /** The stated versions count as one of them. */
  public static final int MAX_UNKNOWN_EPOCHS = 1024;

  /** "SKQ1". */
  static final int MAGIC = 0x534b5131;

  /** A request of protocol 1, which states no versions. */
  public Request(
      String cluster,
      String replica,
      String measurement,
      Holding holding,
      List<Integer> unknownEpochs,
      String problem,
      byte[] evidence) {
    this(cluster, replica, measurement, holding, unknownEpochs, problem, evidence, Versions.FIRST);
  }

  /** The request of a replica whose bundle has no ledger. */
  public Request(
      String cluster,
      String replica,
      String measurement,
      Holding holding,
      List<Integer> unknownEpochs,
      String problem,
      byte[] evidence,
      Versions speaks) {
    this(
        cluster,
        replica,
        measurement,
        holding,
        unknownEpochs,
        problem,
        evidence,
        speaks,
        Optional.empty(),
        new byte[0],
        false);
  }

  public byte[] encode() {
    FieldWriter out =
        new FieldWriter().i32(MAGIC).string(cluster).string(replica).string(measurement);
    holding.write(out);
    out.list(speaks.appendTo(unknownEpochs, Versions.OF_REPLICA), FieldWriter::i32)
        .string(problem.substring(0, Math.min(problem.length(), 1000)))
        .bytes(evidence);
    if (ledger.isPresent() || receipt.length > 0) {
      out.bytes(ledger.map(LedgerReport::encode).orElse(new byte[0]));
    }
    return (receipt.length == 0 ? out : out.bytes(receipt).i32(idle ? 1 : 0)).toBytes();
  }

  /** Reads a request without the credential. */
  public static Request decode(ByteBuffer message) throws ProtocolException {
    FieldReader in = new FieldReader(message);
    Versions.expectMagic(in, MAGIC, "a replica's request");
    String cluster = in.text(32);
    String replica = in.text(64);
    String measurement = in.text(64);
    Holding holding = Holding.read(in);
    List<Integer> list = in.integers();
    String problem = in.text(4096);
    byte[] evidence = in.bytes();
    byte[] report = in.remaining() == 0 ? new byte[0] : in.bytes();
    Optional<LedgerReport> ledger =
        report.length == 0 ? Optional.empty() : Optional.of(LedgerReport.decode(report));
    byte[] receipt = in.remaining() == 0 ? new byte[0] : in.bytes();
    boolean idle = receipt.length > 0 && in.i32() != 0;
    in.end();
    if (list.size() > MAX_UNKNOWN_EPOCHS) {
      throw new ProtocolException("it lists more than " + MAX_UNKNOWN_EPOCHS + " unknown epochs");
    }
    Versions speaks = Versions.in(list, Versions.OF_REPLICA);
    return new Request(
        cluster,
        replica,
        measurement,
        holding,
        Versions.epochsIn(list),
        problem,
        evidence,
        speaks,
        ledger,
        receipt,
        idle);
  }
}
