package org.securekeeper.admin.trail;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.securekeeper.admin.owner.EpochCipher;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.policy.Policy.Principal;
import org.securekeeper.base.FieldReader;

/** Checks and decrypts a replica's audit trail, which docs/audit.md describes. */
public final class AuditTrail {
  private static final int FORMAT = 1;
  private static final int CHAIN_BYTES = 16;
  private static final int HEADER_BYTES = CHAIN_BYTES + 12;
  private static final long LAST_SECOND = Instant.parse("9999-12-31T23:59:59Z").getEpochSecond();

  /** One enclave's records. */
  private static final class Chain {
    long next;
    int epoch;
    Optional<EpochCipher> cipher = Optional.empty();
  }

  private final OwnerState state;
  private final Map<Principal, String> names;
  private final Map<String, Chain> chains = new HashMap<>();
  private final boolean pruned;
  private final Consumer<Access> accesses;
  private final Consumer<String> problems;

  private AuditTrail(
      OwnerState state, boolean pruned, Consumer<Access> accesses, Consumer<String> problems) {
    this.state = state;
    this.names = state.clientNames();
    this.pruned = pruned;
    this.accesses = accesses;
    this.problems = problems;
  }

  /**
   * Gives each genuine access in the files' order, and a sentence for each edit or gap.
   *
   * @param pruned whether the oldest files were deleted on purpose, so that a chain may begin late
   */
  public static void read(
      OwnerState state,
      Path folder,
      boolean pruned,
      Consumer<Access> accesses,
      Consumer<String> problems)
      throws IOException {
    AuditTrail trail = new AuditTrail(state, pruned, accesses, problems);
    new TrailFiles(folder).read(pruned, trail::record, problems);
  }

  private void record(String place, byte[] whole) {
    if (whole.length <= HEADER_BYTES || whole[0] != FORMAT) {
      problems.accept(place + ": the record was altered, or is of a later release");
      return;
    }
    byte[] record = Arrays.copyOfRange(whole, 1, whole.length);
    byte[] id = Arrays.copyOf(record, CHAIN_BYTES);
    int epoch = ByteBuffer.wrap(record).getInt(CHAIN_BYTES);
    long number = ByteBuffer.wrap(record).getLong(CHAIN_BYTES + Integer.BYTES);
    Chain known = chains.get(HexFormat.of().formatHex(id));
    Chain chain = known == null ? new Chain() : known;
    if (chain.epoch != epoch) {
      chain.epoch = epoch;
      chain.cipher = EpochCipher.of(state, epoch, "trail", id);
    }
    byte[] sealed = Arrays.copyOfRange(record, HEADER_BYTES, record.length);
    Optional<byte[]> plain = chain.cipher.flatMap(cipher -> cipher.open(number, sealed));
    if (plain.isEmpty()) {
      problems.accept(place + ": the record was altered, or is under a key that this folder lacks");
      return;
    }
    chains.put(HexFormat.of().formatHex(id), chain);
    if (number < chain.next) {
      problems.accept(place + ": the record is repeated or out of order");
    } else if (number > chain.next && !(pruned && known == null)) {
      problems.accept(place + ": its enclave made " + (number - chain.next) + " more before it");
    }
    chain.next = Math.max(chain.next, number + 1);
    try {
      list(new FieldReader(ByteBuffer.wrap(plain.get())));
    } catch (ProtocolException e) {
      problems.accept(place + ": the record is of a later release. Upgrade SecureKeeper");
    }
  }

  private void list(FieldReader in) throws ProtocolException {
    Instant time = Instant.ofEpochSecond(Math.min(in.i64(), LAST_SECOND));
    Principal client = new Principal(HexFormat.of().formatHex(in.raw(32)), in.string());
    String name =
        names.getOrDefault(client, client.subject() + " of CA " + client.ca().substring(0, 16));
    FieldReader entries = new FieldReader(ByteBuffer.wrap(in.bytes()));
    while (entries.remaining() > 0) {
      accesses.accept(Access.of(time, name, entries.i32(), entries.i32(), entries.string()));
    }
  }
}
