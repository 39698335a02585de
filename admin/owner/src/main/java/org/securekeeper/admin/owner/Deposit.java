package org.securekeeper.admin.owner;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import org.securekeeper.base.FieldWriter;

/**
 * The owner's state as replicas keep it. Its key derives from the newest owner's key and CAs, so
 * every copy of the folder has it, and one from before {@code keys replace} learns no later secret.
 */
final class Deposit {
  private static final int ID_BYTES = 32;

  private Deposit() {}

  static byte[] seal(OwnerState state) {
    byte[] id = Secret.randomBytes(ID_BYTES);
    return new FieldWriter()
        .raw(id)
        .raw(cipher(state, id).seal(0, state.json().getBytes(UTF_8)))
        .toBytes();
  }

  /** Empty unless a copy of this folder with the same keys, and of a known format, has made it. */
  static Optional<OwnerState> open(OwnerState own, byte[] deposit) {
    if (deposit.length < ID_BYTES) {
      return Optional.empty();
    }
    try {
      return cipher(own, Arrays.copyOf(deposit, ID_BYTES))
          .open(0, Arrays.copyOfRange(deposit, ID_BYTES, deposit.length))
          .map(json -> StateFile.fromJson(new String(json, UTF_8)));
    } catch (StoredObject.UnknownField ofALaterRelease) {
      return Optional.empty();
    }
  }

  private static EpochCipher cipher(OwnerState state, byte[] id) {
    Succession next = state.succession();
    byte[] secrets =
        new FieldWriter()
            .bytes(Objects.requireNonNullElse(next.nextOwnerSeed(), state.ownerSeed()).reveal())
            .bytes(Objects.requireNonNullElse(next.nextServerCa(), state.serverCa()).key().reveal())
            .bytes(state.clients().authority().key().reveal())
            .toBytes();
    byte[] use = new FieldWriter().string("securekeeper deposit 1").raw(id).toBytes();
    return EpochCipher.under(Keyset.hmac(secrets, use));
  }
}
