package org.securekeeper.admin.owner;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.Optional;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;

/**
 * The owner's authenticated word that its folder was once in some state. A replica gets one with
 * each bundle and shows it with each request, so a host can hide a history but cannot invent one.
 *
 * @param keyHash of the secret of {@code newestEpoch}
 */
record Receipt(long serial, String hash, int newestEpoch, String keyHash, String mac) {
  private static final HexFormat HEX = HexFormat.of();
  private static final int MAC_BYTES = 32;

  static Receipt of(OwnerState state, History history) {
    int epoch = state.keyset().newestEpoch();
    String keyHash = keyHash(state.keyset(), epoch).orElseThrow();
    return new Receipt(state.serial(), history.head(), epoch, keyHash, "").madeBy(state);
  }

  /** Empty for bytes of another shape. The MAC is not checked. */
  static Optional<Receipt> decode(byte[] encoded) {
    try {
      FieldReader in = new FieldReader(ByteBuffer.wrap(encoded));
      Receipt receipt =
          new Receipt(
              in.i64(),
              HEX.formatHex(in.raw(History.HASH_LENGTH / 2)),
              in.i32(),
              HEX.formatHex(in.raw(History.HASH_LENGTH / 2)),
              HEX.formatHex(in.raw(MAC_BYTES)));
      in.end();
      return Optional.of(receipt);
    } catch (ProtocolException e) {
      return Optional.empty();
    }
  }

  byte[] encode() {
    return new FieldWriter()
        .i64(serial)
        .raw(HEX.parseHex(hash))
        .i32(newestEpoch)
        .raw(HEX.parseHex(keyHash))
        .raw(HEX.parseHex(mac))
        .toBytes();
  }

  /** Whether this owner made it, in a state that is no part of {@code history}. */
  boolean provesFork(OwnerState state, History history) {
    return history.lacks(serial, hash) && MessageDigest.isEqual(encode(), madeBy(state).encode());
  }

  /** The service's key is never replaced, so the oldest backup can check the newest receipt. */
  static byte[] key(OwnerState state, String use) {
    return Keyset.hmac(
        state.service().key().reveal(), ("securekeeper " + use + " 1").getBytes(US_ASCII));
  }

  private Receipt madeBy(OwnerState state) {
    byte[] key = key(state, "receipt");
    byte[] content = new Receipt(serial, hash, newestEpoch, keyHash, "").encode();
    return new Receipt(
        serial, hash, newestEpoch, keyHash, HEX.formatHex(Keyset.hmac(key, content)));
  }

  /** Whoever has the newest key of a history has the earlier ones too. */
  boolean hasItsKeysIn(OwnerState state) {
    return state
        .keysets()
        .anyMatch(keys -> keyHash(keys, newestEpoch).filter(keyHash::equals).isPresent());
  }

  private static Optional<String> keyHash(Keyset keys, int epoch) {
    byte[] label = "securekeeper key hash 1".getBytes(US_ASCII);
    return Optional.ofNullable(keys.secrets().get(epoch))
        .map(secret -> History.hash(new FieldWriter().raw(label).raw(secret.reveal()).toBytes()));
  }
}
