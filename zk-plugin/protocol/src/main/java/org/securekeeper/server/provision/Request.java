package org.securekeeper.server.provision;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.List;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.base.Internal;

/**
 * All that a replica ever tells its owner, over TLS or in a file. The enrolment's credential
 * follows it. Apart from the evidence, these are only the host's claims.
 *
 * @param cluster in hex, like the measurement
 * @param unknownEpochs epochs that payloads name and the bundle lacks
 * @param problem what the host's operator should fix, or empty
 * @param evidence empty unless the owner has sent a challenge
 */
@SuppressWarnings("ArrayRecordComponent")
public record Request(
    String cluster,
    String replica,
    String measurement,
    Holding holding,
    List<Integer> unknownEpochs,
    String problem,
    byte[] evidence) {
  public static final int MAX_BYTES = 256 * 1024;
  public static final int CREDENTIAL_LENGTH = 64;

  @Internal public static final int MAX_UNKNOWN_EPOCHS = 1024;

  /** "SKQ1". */
  private static final int MAGIC = 0x534b5131;

  public byte[] encode() {
    FieldWriter out =
        new FieldWriter().i32(MAGIC).string(cluster).string(replica).string(measurement);
    holding.write(out);
    return out.list(unknownEpochs, FieldWriter::i32)
        .string(problem.substring(0, Math.min(problem.length(), 1000)))
        .bytes(evidence)
        .toBytes();
  }

  /** Reads a request without the credential. */
  public static Request decode(ByteBuffer message) throws ProtocolException {
    FieldReader in = new FieldReader(message);
    if (in.i32() != MAGIC) {
      throw new ProtocolException("it is not a replica's request of version 1");
    }
    Request request =
        new Request(
            in.text(32),
            in.text(64),
            in.text(64),
            Holding.read(in),
            in.integers(),
            in.text(4096),
            in.bytes());
    in.end();
    if (request.unknownEpochs.size() > MAX_UNKNOWN_EPOCHS) {
      throw new ProtocolException("it lists more than " + MAX_UNKNOWN_EPOCHS + " unknown epochs");
    }
    return request;
  }
}
