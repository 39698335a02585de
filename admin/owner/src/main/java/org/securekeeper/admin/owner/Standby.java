package org.securekeeper.admin.owner;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.Admission.Admitted;
import org.securekeeper.base.PrivateFiles;

/**
 * A copy of the owner's folder that follows it and renews bundles, and makes no change until it is
 * promoted.
 */
public final class Standby {
  private static final String MARK = "standby";
  private static final String HEARD = "heard";

  /** Each replica reports to a standby every two seconds, unless the first service holds it up. */
  private static final Duration FOR_ALL = Duration.ofSeconds(6);

  private static final Duration FOR_ANY = Duration.ofSeconds(20);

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
    Path markFile = out.resolve(MARK);
    if (Files.notExists(markFile)) {
      OwnerFolder.requireUnused(out);
      PrivateFiles.createFolder(out);
    } else if (!Files.readString(markFile).strip().equals(state.keyset().clusterId())) {
      throw new CommandException(out + " is another cluster's standby. Choose another folder.");
    }
    mark(out, state);
    PrivateFiles.write(out.resolve(folder.stateFile().getFileName()), ByteBuffer.wrap(content));
    seen.advanceTo(state);
  }

  /**
   * Waits until the replicas have told this standby what they know, and lets it make changes.
   * Should the first folder come back, it learns of that and becomes a standby.
   */
  public static void promote(OwnerFolder folder) throws IOException {
    if (!is(folder)) {
      throw new CommandException(
          folder.path() + " is no standby, and takes changes as it is. Check --owner.");
    }
    awaitReports(folder);
    takeOver(folder);
  }

  static void takeOver(OwnerFolder folder) throws IOException {
    // The mark goes last, so that a promotion which fails can be repeated.
    folder.advance(
        "standby promote",
        state -> {
          state.setPromotions(state.promotions() + 1);
          state.setLedger(state.ledger().inherited());
        });
    Files.delete(folder.path().resolve(MARK));
  }

  /** A change that is made before the last news has come would be a fork. */
  private static void awaitReports(OwnerFolder folder) throws IOException {
    List<String> replicas = folder.read().roster().names();
    Sightings sightings = folder.sightings();
    for (String replica : replicas) {
      sightings.put(replica, sightings.of(replica).hungUp()); // Its next report undoes this.
    }
    long start = System.nanoTime();
    while (true) {
      int heard = 0;
      for (String replica : replicas) {
        heard += sightings.of(replica).isFresh(Instant.now()) ? 1 : 0;
      }
      long waited = System.nanoTime() - start;
      if (heard == replicas.size() || (heard > 0 && waited > FOR_ALL.toNanos())) {
        return;
      }
      if (waited > FOR_ANY.toNanos() || !ServiceLock.isHeld(folder)) {
        throw new CommandException(
            "No replica reports to this standby, so it may lack the last changes. Run 'securekeeper attest' on it,"
                + " at an address that the replicas know, and run this again.");
      }
      LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
    }
  }

  /** Makes a folder a standby that has just heard from the first. */
  static void mark(Path folder, OwnerState state) throws IOException {
    PrivateFiles.write(folder.resolve(HEARD), Instant.now().getEpochSecond() + "\n");
    PrivateFiles.write(folder.resolve(MARK), state.keyset().clusterId() + "\n");
  }

  /** The last time at which this standby is known to have had every change. */
  static Instant heard(OwnerFolder folder) throws IOException {
    Path file = folder.path().resolve(HEARD);
    String seconds = Files.exists(file) ? Files.readString(file, ISO_8859_1).strip() : "";
    return seconds.matches("[0-9]{1,11}")
        ? Instant.ofEpochSecond(Long.parseLong(seconds))
        : Files.getLastModifiedTime(folder.path().resolve(MARK)).toInstant();
  }

  static void hear(OwnerFolder folder, Admitted admitted, Instant now) throws IOException {
    Heartbeat heartbeat =
        is(folder)
            ? Heartbeat.decode(admitted.state, admitted.request.custody().heartbeat()).orElse(null)
            : null;
    // A host could show a heartbeat from the future again and again.
    if (heartbeat == null
        || admitted.history.lacks(heartbeat.serial(), heartbeat.hash())
        || heartbeat.time() > now.plus(Duration.ofMinutes(5)).getEpochSecond()) {
      return;
    }
    long precision = Math.min(10, admitted.state.certificateLifetime().toSeconds() / 10);
    if (heartbeat.time() > heard(folder).getEpochSecond() + precision) {
      PrivateFiles.write(folder.path().resolve(HEARD), heartbeat.time() + "\n");
    }
  }

  /** Hosts that hide the first service's news must not get old rights renewed for ever. */
  static Optional<String> whyStopped(OwnerFolder folder, OwnerState state, Instant now)
      throws IOException {
    return is(folder) && heard(folder).plus(state.certificateLifetime()).isBefore(now)
        ? Optional.of(
            "this standby has not heard from the first service for a certificate's lifetime; start that, or run 'securekeeper standby promote'")
        : Optional.empty();
  }
}
