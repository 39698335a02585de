package org.securekeeper.admin.trail;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.securekeeper.admin.owner.EpochCipher;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.policy.Policy.Principal;
import org.securekeeper.base.FieldReader;

/** Decrypts records, and checks that each enclave's come one after another. */
final class Chains {
  private static final int FORMAT = 2;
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
  private final Consumer<String> problems;

  Chains(OwnerState state, boolean pruned, Consumer<String> problems) {
    this.state = state;
    this.names = state.clientNames();
    this.pruned = pruned;
    this.problems = problems;
  }

  /** The accesses of a record, if it is genuine. */
  List<Access> open(String replica, TrailFiles.Found found) {
    String place = found.place();
    byte[] whole = found.bytes();
    if (whole.length <= HEADER_BYTES || whole[0] < 1 || whole[0] > FORMAT) {
      problems.accept(place + ": the record was altered, or is of a later release");
      return List.of();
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
    byte[] format = Arrays.copyOf(whole, whole[0] == 1 ? 0 : 1);
    Optional<byte[]> plain = chain.cipher.flatMap(cipher -> cipher.open(number, format, sealed));
    if (plain.isEmpty()) {
      problems.accept(place + ": the record was altered, or is under a key that this folder lacks");
      return List.of();
    }
    chains.put(HexFormat.of().formatHex(id), chain);
    if (number < chain.next && found.mayRepeat()) {
      return List.of();
    } else if (number < chain.next) {
      problems.accept(place + ": the record is repeated or out of order");
    } else if (number > chain.next && !(pruned && known == null)) {
      problems.accept(place + ": its enclave made " + (number - chain.next) + " more before it");
    }
    chain.next = Math.max(chain.next, number + 1);
    try {
      return list(replica, whole[0], new FieldReader(plain.get()));
    } catch (ProtocolException e) {
      problems.accept(place + ": the record is of a later release. Upgrade SecureKeeper");
      return List.of();
    }
  }

  private List<Access> list(String replica, int format, FieldReader in) throws ProtocolException {
    long millis = format == 1 ? 1000 * Math.min(in.i64(), LAST_SECOND) : in.i64();
    Instant time = Instant.ofEpochMilli(Math.min(millis, 1000 * LAST_SECOND));
    Principal client = new Principal(HexFormat.of().formatHex(in.raw(32)), in.string());
    String name =
        names.getOrDefault(client, client.subject() + " of CA " + client.ca().substring(0, 16));
    String serial = format == 1 ? "" : HexFormat.of().formatHex(in.bytes());
    FieldReader entries = new FieldReader(ByteBuffer.wrap(in.bytes()));
    List<Access> accesses = new ArrayList<>();
    while (entries.remaining() > 0) {
      accesses.add(
          Access.of(time, replica, serial, name, entries.i32(), entries.i32(), entries.string()));
    }
    return accesses;
  }
}
