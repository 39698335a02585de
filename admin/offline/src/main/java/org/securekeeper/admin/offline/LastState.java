package org.securekeeper.admin.offline;

import java.io.IOException;
import java.net.ProtocolException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.LedgerHistory;
import org.securekeeper.admin.owner.OwnerFolder;

/**
 * Finds the folder that the ledger proves to hold all that the cluster ever acknowledged. A
 * migration makes its source permanent, so no host's claim may choose it.
 */
final class LastState {
  private final OwnerFolder owner;
  private final OwnerKeys keys;
  private final Consumer<String> findings;
  private final Consumer<String> progress;

  LastState(
      OwnerFolder owner, OwnerKeys keys, Consumer<String> findings, Consumer<String> progress) {
    this.owner = owner;
    this.keys = keys;
    this.findings = findings;
    this.progress = progress;
  }

  /**
   * Without the ledger, it is the first.
   *
   * @param orAny whether to take one that is not proved: the first whose tree is its ledger's, or
   *     else the first
   */
  Reading among(List<DataFolder> folders, boolean orAny) throws IOException {
    byte[] founding = LedgerHistory.founding(owner.read()).orElse(null);
    if (founding == null) {
      return Reading.of(folders.get(0), progress);
    }
    DataFolder consistent = null;
    for (DataFolder folder : folders) {
      Reading reading = Reading.of(folder, progress);
      Doubt doubt = doubt(reading, folders, founding);
      if (doubt == null) {
        return reading;
      }
      findings.accept(Finding.ofFile("unproved", folder.dataDir() + ": " + doubt.reason));
      if (orAny && folders.size() == 1) {
        return reading;
      }
      consistent = consistent == null && doubt.consistent ? folder : consistent;
    }
    if (!orAny) {
      throw new CommandException(
          "The ledger does not prove that this is the cluster's last state, and nothing was written."
              + " Stop all replicas cleanly and give --from all their data folders, or add"
              + " --accept-loss to take the data as it is.");
    }
    return Reading.of(consistent != null ? consistent : folders.get(0), progress);
  }

  /** A consistent folder holds a true state, which need not be the last. */
  private record Doubt(String reason, boolean consistent) {}

  private @Nullable Doubt doubt(Reading reading, List<DataFolder> all, byte[] founding)
      throws IOException {
    FolderState state = reading.state();
    Encrypted form = keys.formOf(state);
    try (FolderLedger found =
        FolderLedger.of(reading.folder(), state.zxid(), all, form.keyset(), founding)) {
      Inspection inspection = new Inspection(state, form, "/", found.ledger(), findings);
      inspection.compareWithLedger(new Progress(progress, "Comparing", state.size()));
      if (inspection.problems() > 0) {
        return new Doubt("its tree is not its ledger's", false);
      }
      // Retired keys may have leaked, and a thief can make a ledger's state with them.
      if (!form.equals(keys.current()) || LedgerHistory.isBehind(owner, found.statement())) {
        return new Doubt("the cluster has gone on since", true);
      }
      return found.statement().clean()
          ? null
          : new Doubt("it is not the end of a clean stop", true);
    } catch (ProtocolException e) {
      return new Doubt(String.valueOf(e.getMessage()), false);
    }
  }
}
