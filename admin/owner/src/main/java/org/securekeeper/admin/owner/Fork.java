package org.securekeeper.admin.owner;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.securekeeper.admin.CommandException;

/**
 * Proof that the cluster has had changes which this folder lacks: it is an old backup, or a copy of
 * it was changed too. Those changes may have taken rights away, so the folder provisions nobody.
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
    return "the cluster has had a change %d that the owner's folder lacks, so the folder may be an old backup, or one of two copies; restore the newest owner.json, or see 'securekeeper history check'"
        .formatted(highestSerial());
  }

  /** Whether the other history has a key epoch, and so perhaps values, that this folder lacks. */
  public boolean losesKeys() {
    return proof.stream().anyMatch(it -> !it.hasItsKeysIn(state));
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
    if (losesKeys()) {
      lines.add(
          "That history has a key epoch that this folder lacks. Only its own owner.json can read"
              + " the values that were written under that epoch.");
    }
    return lines;
  }

  /**
   * Makes this folder's history the cluster's, and gives up the other.
   *
   * @param loseKeys whether to go on even if {@link #losesKeys}
   */
  public void overrule(boolean loseKeys) throws IOException {
    if (losesKeys() && !loseKeys) {
      throw new CommandException(
          "Nothing was changed. Restore the newest owner.json, or pass --lose-keys if it is gone for good.");
    }
    folder.restartHistory(state, highestSerial());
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
