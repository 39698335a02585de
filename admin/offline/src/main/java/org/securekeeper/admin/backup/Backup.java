package org.securekeeper.admin.backup;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.offline.BackupFile;
import org.securekeeper.admin.offline.Capture;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.owner.ReplicaLink;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.server.provision.Endpoint;
import org.securekeeper.server.provision.Transfer;

/** Copies a running cluster's tree, as it is at one zxid, into one encrypted and signed file. */
public final class Backup {
  /** A glob for the files that a crash can leave. */
  static final String DRAFTS = ".backup-*.unfinished";

  /** The start of the line of progress about a replica that has failed. */
  static final String PASSED_OVER = "No backup from ";

  /** A host can bring about one generation after another. */
  private static final int MOST_TRIES = 3;

  /**
   * What the owner's signature covers.
   *
   * @param root the file's SHA-256 up to the signature, in hex
   * @param zxid 0 in a file of format 1
   * @param proved whether the tree was checked against the ledger
   */
  public record Summary(long nodes, Instant time, String root, long zxid, boolean proved) {
    static Summary of(BackupFile walked) {
      return new Summary(
          walked.size(), walked.time(), walked.root(), walked.zxid(), walked.proved());
    }
  }

  private Backup() {}

  /**
   * Starts again if no tree passes and the folder has changed meanwhile. Honest replicas may then
   * have a generation or a key that the state of the first try lacks.
   */
  public static Summary take(
      OwnerFolder folder, String servers, Path file, Consumer<String> progress)
      throws IOException, InterruptedException {
    for (int tries = 1; ; tries++) {
      OwnerState state = folder.read();
      try {
        return take(state, servers, file, progress);
      } catch (CommandException e) {
        if (tries == MOST_TRIES || folder.read().serial() == state.serial()) {
          throw e;
        }
        progress.accept("The owner's folder has changed meanwhile, so the backup starts again.");
      }
    }
  }

  /**
   * Takes the first tree that passes all checks. The file appears only once it has been read back.
   *
   * @param servers a connect string; {@link Servers#ofRoster} gives the usual one
   */
  public static Summary take(OwnerState state, String servers, Path file, Consumer<String> progress)
      throws IOException, InterruptedException {
    if (Files.exists(file)) {
      throw new CommandException(
          file + " exists, and a backup is never overwritten. Give --out a new name.");
    }
    List<Endpoint> replicas = Servers.parse(servers);
    Path folder = Files.createDirectories(file.toAbsolutePath().getParent());
    Path unfinished = Files.createTempFile(folder, ".backup-", ".unfinished");
    unfinished.toFile().deleteOnExit();
    List<String> failures = new ArrayList<>();
    try (FileChannel channel = FileChannel.open(unfinished, StandardOpenOption.WRITE)) {
      for (Endpoint replica : replicas) {
        channel.truncate(0);
        try {
          takeFrom(replica, state, channel, progress);
        } catch (IOException e) {
          failures.add(replica + ": " + Servers.why(e));
          progress.accept(PASSED_OVER + failures.get(failures.size() - 1));
          continue;
        }
        channel.force(true);
        Summary summary = check(state, unfinished, progress);
        Files.move(unfinished, file);
        PrivateFiles.force(folder);
        return summary;
      }
    } catch (UncheckedIOException e) {
      throw e.getCause();
    } finally {
      Files.deleteIfExists(unfinished);
    }
    throw new CommandException(
        "No replica gave a tree that passes, and nothing was written. Check --servers and 'securekeeper status --check', and overwrite or delete any node that is damaged. "
            + String.join(". ", failures)
            + ".");
  }

  /** Fails unless the file is this owner's, and whole. */
  public static Summary check(OwnerState state, Path file)
      throws IOException, InterruptedException {
    return check(state, file, step -> {});
  }

  private static Summary check(OwnerState state, Path file, Consumer<String> progress)
      throws IOException {
    try (BackupFile backup = BackupFile.open(state, file)) {
      backup.check(node -> true, progress);
      return Summary.of(backup);
    }
  }

  private static void takeFrom(
      Endpoint replica, OwnerState state, FileChannel file, Consumer<String> progress)
      throws IOException, InterruptedException {
    // The session comes first, and on the same replica, so that the tree has its attach.
    try (ReplicaLink link = ReplicaLink.dial(state, replica);
        LiveTree session = LiveTree.connect(state, replica.toString())) {
      session.catchUp();
      link.ask(Transfer.BACKUP);
      var out = new BufferedOutputStream(Channels.newOutputStream(file), 1 << 18);
      Capture.write(state, session.proof(), link.in, out, progress);
    } catch (CommandException e) {
      throw new IOException("it serves no client", e);
    }
  }
}
