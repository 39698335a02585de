package org.securekeeper.admin.owner;

import java.net.ProtocolException;
import java.security.MessageDigest;
import java.util.Optional;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;

/**
 * The first service's word that a state was its newest at some time. A host cannot pass it on to a
 * standby without the news that it names.
 */
record Heartbeat(long time, long serial, String hash) {
  byte[] encode(OwnerState state) {
    byte[] content = new FieldWriter().i64(time).i64(serial).string(hash).toBytes();
    return new FieldWriter()
        .raw(content)
        .raw(Keyset.hmac(Receipt.key(state, "heartbeat"), content))
        .toBytes();
  }

  /** Empty unless it is genuine. */
  static Optional<Heartbeat> decode(OwnerState state, byte[] encoded) {
    try {
      FieldReader in = new FieldReader(encoded);
      return Optional.of(new Heartbeat(in.i64(), in.i64(), in.string()))
          .filter(heartbeat -> MessageDigest.isEqual(heartbeat.encode(state), encoded));
    } catch (ProtocolException e) {
      return Optional.empty();
    }
  }
}
