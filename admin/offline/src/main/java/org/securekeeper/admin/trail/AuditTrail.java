package org.securekeeper.admin.trail;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.function.Consumer;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.CollectedTrails;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;

/**
 * Checks and decrypts the replicas' audit trails, which docs/audit.md describes. Each way of
 * reading gives the genuine accesses in order of time, and a sentence for each edit or gap. With
 * {@code pruned}, the oldest files were deleted on purpose, so that a chain may begin late.
 */
public final class AuditTrail {
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  /** A replica's records are nearly in order. This many wait, for any that come late. */
  private static final int WINDOW = 50_000;

  private record Numbered(Access access, long number) {}

  /** One replica's files, and the time up to which they are read. */
  private static final class Source {
    final TrailFiles files;
    Instant reached = Instant.MIN;

    Source(TrailFiles files) {
      this.files = files;
    }
  }

  private AuditTrail() {}

  /**
   * Reads what the attestation service has collected. It waits a moment for each replica's records
   * from before {@code until}, and it is a gap if they do not come.
   */
  public static void readCollected(
      OwnerFolder owner,
      Instant until,
      boolean pruned,
      Consumer<Access> accesses,
      Consumer<String> problems)
      throws IOException, InterruptedException {
    OwnerState state = owner.read();
    CollectedTrails trails = new CollectedTrails(owner.path());
    Instant now = Instant.now();
    Instant needed = until.isBefore(now) ? until : now;
    if (trails.folders().isEmpty()) {
      throw new CommandException(
          "No replica has delivered its audit trail to this folder. Run 'securekeeper attest', or give each replica's trail with --from.");
    }
    List<String> late = new ArrayList<>();
    for (String replica : state.roster().names()) {
      Optional<Instant> whole = trails.wholeUntil(replica);
      while (whole.filter(needed::isBefore).isEmpty()
          && Instant.now().isBefore(now.plus(PATIENCE))) {
        Thread.sleep(50);
        whole = trails.wholeUntil(replica);
      }
      if (whole.filter(needed::isBefore).isEmpty()) {
        late.add(
            "The trail of %s has %s. Check that it and 'securekeeper attest' are running, and read its log"
                .formatted(
                    replica,
                    whole.map(time -> "arrived only up to " + time).orElse("not arrived")));
      }
    }
    // The last record of each may be half here, since pieces are still coming.
    merge(state, trails.folders(), pruned, accesses, problems);
    late.forEach(problems);
  }

  /** Reads copies of the replicas' folders. It is a gap if any replica on the roster has none. */
  public static void read(
      OwnerState state,
      List<Path> folders,
      boolean pruned,
      Consumer<Access> accesses,
      Consumer<String> problems)
      throws IOException {
    List<String> missing = new ArrayList<>(state.roster().names());
    int unnamed = 0;
    for (TrailFiles files : merge(state, folders, pruned, accesses, problems)) {
      files.unfinished().ifPresent(problems);
      files.label().ifPresent(missing::remove);
      unnamed += files.label().isEmpty() ? 1 : 0;
    }
    if (missing.size() > unnamed) {
      problems.accept(
          "The trails of %d of %s are missing. Give every replica's"
              .formatted(missing.size() - unnamed, missing));
    }
  }

  /** Reads one replica's folder, which says nothing of what the others have served. */
  public static void read(
      OwnerState state,
      Path folder,
      boolean pruned,
      Consumer<Access> accesses,
      Consumer<String> problems)
      throws IOException {
    merge(state, List.of(folder), pruned, accesses, problems)
        .get(0)
        .unfinished()
        .ifPresent(problems);
  }

  private static List<TrailFiles> merge(
      OwnerState state,
      List<Path> folders,
      boolean pruned,
      Consumer<Access> accesses,
      Consumer<String> problems)
      throws IOException {
    List<TrailFiles> trails = new ArrayList<>();
    Queue<Source> sources = new PriorityQueue<>(Comparator.comparing(it -> it.reached));
    Queue<Numbered> waiting =
        new PriorityQueue<>(
            Comparator.comparing((Numbered it) -> it.access.time())
                .thenComparingLong(Numbered::number));
    Chains chains = new Chains(state, pruned, problems);
    try {
      for (Path folder : folders) {
        trails.add(new TrailFiles(folder, pruned, problems));
      }
      trails.forEach(files -> sources.add(new Source(files)));
      for (long count = 0; !sources.isEmpty(); ) {
        Source source = sources.remove();
        TrailFiles.Found record = source.files.next();
        if (record != null) {
          for (Access access : chains.open(source.files.replica(), record)) {
            waiting.add(new Numbered(access, count++));
            source.reached = access.time();
          }
          sources.add(source);
        }
        while (waiting.size() > (sources.isEmpty() ? 0 : WINDOW)) {
          accesses.accept(waiting.remove().access);
        }
      }
    } finally {
      for (TrailFiles files : trails) {
        files.close();
      }
    }
    return trails;
  }
}
