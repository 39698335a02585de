package org.securekeeper.admin.owner;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.securekeeper.admin.CommandException;
import org.securekeeper.base.PrivateFiles;

/** A copy of the owner's folder that renews bundles and makes no change, until it is promoted. */
public final class Standby {
  private static final String MARK = "standby";

  private Standby() {}

  public static boolean is(OwnerFolder folder) {
    return Files.exists(folder.path().resolve(MARK));
  }

  /** Makes {@code out} a standby, or brings one up to date. It keeps the passphrase. */
  public static void copy(OwnerFolder folder, Path out) throws IOException {
    Optional<Fork> fork = Fork.of(folder);
    if (fork.isPresent()) {
      throw new CommandException("Nothing was copied: " + fork.get().reason() + ".");
    }
    byte[] content = folder.content();
    OwnerState state = folder.decode(content);
    History history = History.of(state);
    Receipts seen = new Receipts(out.resolve(Receipts.FOLDER));
    if (seen.all().stream().anyMatch(receipt -> receipt.provesFork(state, history))) {
      throw new CommandException(
          out
              + " has seen a change that this folder lacks, and may hold the only copy of it. Run 'securekeeper history check' on it.");
    }
    String mark = state.keyset().clusterId() + "\n";
    Path markFile = out.resolve(MARK);
    if (Files.notExists(markFile)) {
      OwnerFolder.requireUnused(out);
      PrivateFiles.createFolder(out);
      PrivateFiles.write(markFile, mark);
    } else if (!Files.readString(markFile).equals(mark)) {
      throw new CommandException(out + " is another cluster's standby. Choose another folder.");
    }
    PrivateFiles.write(out.resolve(folder.stateFile().getFileName()), ByteBuffer.wrap(content));
    seen.advanceTo(state);
  }

  /** The promotion is a change that the first folder lacks, so that one provisions no more. */
  public static void promote(OwnerFolder folder) throws IOException {
    if (!is(folder)) {
      throw new CommandException(
          folder.path() + " is no standby, and takes changes as it is. Check --owner.");
    }
    // The mark goes last, so that a promotion which fails can be repeated.
    folder.advance("standby promote");
    Files.delete(folder.path().resolve(MARK));
  }
}
