package org.securekeeper.admin.offline;

import java.io.IOException;
import java.util.function.Consumer;
import org.securekeeper.admin.CommandException;

/** A migration's source, as it was when it was read. */
record Reading(DataFolder folder, String fingerprint, FolderState state) {
  static Reading of(DataFolder folder, Consumer<String> progress) throws IOException {
    return new Reading(folder, folder.fingerprint(), Source.read(folder, progress));
  }

  void requireUnchanged() throws IOException {
    if (!folder.fingerprint().equals(fingerprint)) {
      throw new CommandException(
          "%s changed while it was read, and nothing was written. Stop the ensemble first."
              .formatted(folder.dataDir()));
    }
  }
}
