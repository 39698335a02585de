package org.securekeeper.server.provision;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.net.ProtocolException;
import java.util.Arrays;
import java.util.Optional;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;

/**
 * The one version that a replica and its owner speak. It is the last byte of each message's magic,
 * and it stands for the bundle's format too.
 */
public final class Protocol {
  public static final int VERSION = 3;

  private Protocol() {}

  /** Why a replica and an owner of these versions cannot work together, unless they can. */
  public static Optional<String> mismatch(int ofReplica, int ofOwner) {
    if (ofReplica == ofOwner) {
      return Optional.empty();
    }
    return Optional.of(
        ofReplica < ofOwner
            ? "the owner runs a later release; upgrade SecureKeeper on this replica"
            : "the owner runs an earlier release; upgrade SecureKeeper on the owner's machine");
  }

  static FieldWriter begin(String magic, int version) {
    return new FieldWriter().raw(magic.getBytes(US_ASCII)).raw(new byte[] {(byte) ('0' + version)});
  }

  /** Returns the message's version. */
  static int expect(FieldReader in, String magic, String what) throws ProtocolException {
    if (!Arrays.equals(in.raw(magic.length()), magic.getBytes(US_ASCII))) {
      throw new ProtocolException("it is not " + what);
    }
    return in.raw(1)[0] - '0';
  }
}
