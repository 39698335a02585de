package org.securekeeper.admin.owner;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.securekeeper.admin.CommandException;

/**
 * Proof that the cluster has had changes which this folder lacks. They may have taken rights away,
 * so the folder provisions nobody until it has caught up, or a person has overruled them.
 */
public final class Fork {
  private final OwnerFolder folder;
  private final OwnerState state;
  private final List<Receipt> proof;

  private Fork(OwnerFolder folder, OwnerState state, List<Receipt> proof) {
    this.folder = folder;
    this.state = state;
    this.proof = proof;
  }

  /** Empty if all that the folder has seen is part of its own history. */
  public static Optional<Fork> of(OwnerFolder folder) throws IOException {
    // In this order, a change that is made meanwhile cannot look like another folder's.
    List<Receipt> seen = folder.receipts().all();
    OwnerState state = folder.read();
    History history = History.of(state);
    List<Receipt> proof = seen.stream().filter(it -> it.provesFork(state, history)).toList();
    return proof.isEmpty() ? Optional.empty() : Optional.of(new Fork(folder, state, proof));
  }

  /** The same, but cheap while a history that was read earlier still covers all that was seen. */
  static Optional<Fork> of(OwnerFolder folder, History known) throws IOException {
    return folder.receipts().all().stream().anyMatch(it -> known.lacks(it.serial(), it.hash()))
        ? of(folder)
        : Optional.empty();
  }

  /** The cause and the way on, as a clause. */
  public String reason() {
    return "the cluster has had a change %d that the owner's folder lacks, so the folder may be an old backup; if its running service does not catch up, see 'securekeeper history check'"
        .formatted(highestSerial());
  }

  /** Whether {@link #overrule} gives up a key epoch, and so perhaps values. */
  public boolean losesKeys() {
    OwnerState next = StateFile.fromJson(state.json());
    other().ifPresent(next::takeKeysOf);
    return !next.hasEveryKeyOf(state) || proof.stream().anyMatch(it -> !it.hasItsKeysIn(next));
  }

  /** The other history's last state, if a replica has handed that in. */
  private Optional<OwnerState> other() {
    try {
      return folder.receipts().other(state).filter(it -> it.serial() >= highestSerial());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Hosts choose which state of the other history they hand in, so it must not take the ledger back
   * to an earlier generation, or to before it was on. A generation is of use only with its keys.
   */
  private LedgerSetting laterLedger(OwnerState other) {
    LedgerSetting own = state.ledger();
    boolean isLater =
        own.generations() > other.ledger().generations()
            && state.keyset().nameSecret().equals(other.keyset().nameSecret());
    return isLater ? own : other.ledger().with(own.afterCrash());
  }

  /** Whether the ledger runs, as far as anything shows, in a generation that this folder lacks. */
  private boolean lacksGeneration() throws IOException {
    LedgerSetting ledger = state.ledger();
    LedgerSightings sightings = new LedgerSightings(folder, state);
    long lately = Instant.now().minus(Duration.ofMinutes(1)).toEpochMilli();
    return ledger.mode() == LedgerSetting.Mode.ON
        && (sightings.highest().isNewsTo(ledger)
            || sightings.all().values().stream()
                .noneMatch(it -> it.at() > lately && ledger.governs(it.statement())));
  }

  /** What is known of the other history, in sentences. */
  public List<String> report() throws IOException {
    List<String> lines = new ArrayList<>();
    lines.add(
        "This folder is at change %d. Another history of this cluster reached change %d."
            .formatted(state.serial(), highestSerial()));
    List<String> lost = folder.log().changesOutside(History.of(state));
    lines.add(
        lost.isEmpty()
            ? "This folder's log has none of that history's changes. Read the other folder's."
            : "The owner's log has these changes, which this folder lacks:");
    lost.forEach(change -> lines.add("  " + change));
    Optional<OwnerState> other = other();
    if (other.isPresent()) {
      OwnerState next = StateFile.fromJson(state.json());
      next.setLedger(laterLedger(other.get()));
      lines.add(
          "An overrule keeps that history's keys and the later ledger, and changes the cluster so:");
      new Change(other.get(), next).lines().forEach(change -> lines.add("  " + change));
    } else if (lacksGeneration()) {
      lines.add(
          "This folder may lack the ledger's generation, so an overrule takes the tree as it stands.");
    }
    if (losesKeys()) {
      lines.add(
          other.isPresent()
              ? "Both histories have made a key epoch of one number. An overrule gives up this folder's, which matters only if a replica ever wrote with it."
              : "That history has a key epoch that this folder lacks. Only its own owner.json can read"
                  + " the values that were written under that epoch.");
    }
    return lines;
  }

  /**
   * Makes this folder's history the cluster's, and gives up the other. The other's keys, and its
   * generation unless that is earlier, stay if a replica has handed them in.
   *
   * @param loseKeys whether to go on even if {@link #losesKeys}
   */
  public void overrule(boolean loseKeys) throws IOException {
    if (losesKeys() && !loseKeys) {
      throw new CommandException(
          "Nothing was changed. Restore the newest owner.json, or pass --lose-keys to give up the key epoch that 'securekeeper history check' describes.");
    }
    OwnerState other = other().orElse(null);
    folder.restartHistory(
        state,
        Math.max(highestSerial(), other == null ? 0 : other.serial()),
        next -> {
          if (other != null) {
            next.takeKeysOf(other);
            next.setLedger(laterLedger(other));
            next.setPromotions(Math.max(next.promotions(), other.promotions()));
            if (new Change(other, next).takesRightsAway()) {
              Rotation.begin(folder, next);
            }
          } else if (lacksGeneration()) {
            next.switchLedger(LedgerSetting.Mode.ENABLING);
          }
          // Should the other folder learn of this, it must not go on making changes.
          next.setPromotions(next.promotions() + 1);
        });
  }

  /** The numbers to which the other history may have given a secret. */
  List<Integer> epochs() {
    int newest = proof.stream().mapToInt(Receipt::newestEpoch).max().orElseThrow();
    return IntStream.rangeClosed(1, newest).boxed().toList();
  }

  private long highestSerial() {
    return proof.stream().mapToLong(Receipt::serial).max().orElseThrow();
  }
}
