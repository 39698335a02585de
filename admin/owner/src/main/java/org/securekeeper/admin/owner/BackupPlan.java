package org.securekeeper.admin.owner;

import static java.time.ZoneOffset.UTC;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.securekeeper.admin.CommandException;
import org.securekeeper.base.TimeSpans;

/**
 * The backups that the attestation service takes by itself. The names of the files are its only
 * record, so one that is deleted counts as never taken.
 *
 * @param folder an absolute path
 */
public record BackupPlan(Duration every, int keep, Path folder) {
  private static final Duration SHORTEST = Duration.ofMinutes(1);
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmss'Z'").withZone(UTC);
  private static final String SUFFIX = ".backup";

  public BackupPlan {
    interval(every);
    count(keep);
  }

  static Duration interval(Duration every) {
    if (every.compareTo(SHORTEST) < 0) {
      throw new CommandException("Backups must be at least a minute apart.");
    }
    return every;
  }

  static int count(int keep) {
    if (keep < 1) {
      throw new CommandException("Keep at least one backup.");
    }
    return keep;
  }

  /** Clusters can share a folder, since each name starts with a part of the cluster's id. */
  public Path file(OwnerState state, Instant time) {
    return folder.resolve(prefix(state) + TIME.format(time) + SUFFIX);
  }

  /**
   * This cluster's files, by their times. One from the future is left out, as a clock can be wrong.
   */
  public NavigableMap<Instant, Path> taken(OwnerState state, Instant now) throws IOException {
    TreeMap<Instant, Path> taken = new TreeMap<>();
    if (Files.notExists(folder)) {
      return taken;
    }
    String prefix = prefix(state);
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.toList()) {
        String name = file.getFileName().toString();
        if (name.startsWith(prefix) && name.endsWith(SUFFIX)) {
          try {
            String time = name.substring(prefix.length(), name.length() - SUFFIX.length());
            taken.put(TIME.parse(time, Instant::from), file);
          } catch (DateTimeParseException renamed) {
            // A person has given it a name of its own, and so it stays.
          }
        }
      }
    }
    return taken.headMap(now, true);
  }

  /** A backup may take half an interval before it is overdue. */
  Optional<String> concern(OwnerState state, Instant now) {
    String remedy = "The output of 'securekeeper attest' says why";
    try {
      NavigableMap<Instant, Path> taken = taken(state, now);
      if (taken.isEmpty()) {
        return Optional.of("A backup is overdue: %s holds none. %s.".formatted(folder, remedy));
      }
      return Optional.of(taken.lastKey())
          .filter(last -> now.isAfter(last.plus(every).plus(every.dividedBy(2))))
          .map(last -> "A backup is overdue: the last is of %s. %s.".formatted(last, remedy));
    } catch (IOException e) {
      return Optional.of("Cannot list the backups in %s. Check that folder.".formatted(folder));
    }
  }

  @Override
  public String toString() {
    return "every %s into %s, keeping %d".formatted(TimeSpans.describe(every), folder, keep);
  }

  private static String prefix(OwnerState state) {
    return state.keyset().clusterId().substring(0, 8) + "-";
  }
}
