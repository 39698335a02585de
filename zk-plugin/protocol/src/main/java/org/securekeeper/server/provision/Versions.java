package org.securekeeper.server.provision;

import java.net.ProtocolException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.securekeeper.base.FieldReader;

/**
 * The versions of the protocol that a replica or an owner speaks, and the formats of the bundle
 * that it reads or writes. This is only a claim, so it may choose a message and never a weaker
 * bundle.
 *
 * <p>Protocol 1 has no field for it and refuses unknown bytes. So it travels as a negative number
 * in a message's list of epochs, which an owner of protocol 1 takes for an epoch that it never
 * made.
 */
public record Versions(int oldestProtocol, int newestProtocol, int oldestBundle, int newestBundle) {
  /** What a side that states nothing speaks. */
  public static final Versions FIRST = new Versions(1, 1, 1, 1);

  /** The newest format must be one that the enclave's {@code bundle.rs} reads. */
  public static final Versions OURS = new Versions(1, 2, 1, 3);

  /** The top four bits of the number say who states it. Seven bits for each field follow. */
  static final int OF_REPLICA = 0x8;

  static final int OF_OWNER = 0x9;

  private static final String UPGRADE_OWNER = "upgrade SecureKeeper on the owner's machine";
  private static final String UPGRADE_REPLICA = "upgrade SecureKeeper on this replica";

  /** Whether this side knows of evidence with a hybrid key. */
  public boolean hasHybrid() {
    return newestProtocol >= 2;
  }

  /** Why this release's owner cannot give a replica that speaks these a bundle of that format. */
  public Optional<String> mismatch(int bundleFormat) {
    if (oldestProtocol > OURS.newestProtocol || newestProtocol < OURS.oldestProtocol) {
      return Optional.of(
          "it speaks %s, and the owner %s; %s"
              .formatted(
                  this,
                  OURS,
                  oldestProtocol > OURS.newestProtocol ? UPGRADE_OWNER : UPGRADE_REPLICA));
    }
    if (bundleFormat < oldestBundle || bundleFormat > newestBundle) {
      return Optional.of(
          "it speaks %s, and the owner's settings need bundle format %d; %s"
              .formatted(
                  this,
                  bundleFormat,
                  bundleFormat < oldestBundle ? UPGRADE_OWNER : UPGRADE_REPLICA));
    }
    return Optional.empty();
  }

  @Override
  public String toString() {
    return "protocol %s with bundle format %s"
        .formatted(range(oldestProtocol, newestProtocol), range(oldestBundle, newestBundle));
  }

  /** Reads a message's first four bytes, whose last is the digit of its layout. */
  static void expectMagic(FieldReader in, int magic, String what) throws ProtocolException {
    int found = in.i32();
    if (found > magic && found <= magic + 8) {
      throw new ProtocolException(
          "it is %s from a later release; %s"
              .formatted(what, magic == Request.MAGIC ? UPGRADE_OWNER : UPGRADE_REPLICA));
    }
    if (found != magic) {
      throw new ProtocolException("it is not " + what);
    }
  }

  List<Integer> appendTo(List<Integer> epochs, int sender) {
    int word =
        (sender << 28)
            | (oldestProtocol << 21)
            | (newestProtocol << 14)
            | (oldestBundle << 7)
            | newestBundle;
    return equals(FIRST) ? epochs : Stream.concat(epochs.stream(), Stream.of(word)).toList();
  }

  static Versions in(List<Integer> list, int sender) {
    return list.stream()
        .filter(word -> word >>> 28 == sender)
        .map(
            word ->
                new Versions((word >> 21) & 127, (word >> 14) & 127, (word >> 7) & 127, word & 127))
        .findFirst()
        .orElse(FIRST);
  }

  /** Leaves out every negative number, so that a later release can state more. */
  static List<Integer> epochsIn(List<Integer> list) {
    return list.stream().filter(epoch -> epoch >= 0).toList();
  }

  private static String range(int oldest, int newest) {
    return oldest == newest ? String.valueOf(oldest) : oldest + " to " + newest;
  }
}
