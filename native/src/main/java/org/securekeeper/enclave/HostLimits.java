package org.securekeeper.enclave;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.securekeeper.base.UnavailableException;

/**
 * How many hardware enclaves the operating system lets this process hold. Intel's runtime spends a
 * thread, a file descriptor and some memory mappings on each, and a JVM that runs out of any fails.
 */
public final class HostLimits {
  /**
   * Descriptors or threads for the JVM, ZooKeeper, the counter enclave and Intel's own enclaves.
   */
  private static final long RESERVE = 256;

  private static final long RESERVED_MAPPINGS = 2048;

  /** Intel's runtime makes 17 for our image, and more while its heap has grown. */
  private static final long MAPPINGS_PER_ENCLAVE = 20;

  /**
   * The room that one limit leaves.
   *
   * @param limit which limit, and its value
   * @param setting where to raise it
   */
  public record Room(long enclaves, String limit, String setting) {}

  private final Path root;

  HostLimits(Path root) {
    this.root = root;
  }

  public static HostLimits local() {
    return new HostLimits(Path.of("/"));
  }

  /** The room under the tightest limit. Each client's socket takes a descriptor too. */
  public Room room(int clientsPerEnclave) {
    long files = processLimit("Max open files");
    long processes = processLimit("Max processes");
    long tasks = tasks();
    long mappings = limitIn(root.resolve("proc/sys/vm/max_map_count"));
    return Stream.of(
            new Room(
                spare(files, RESERVE) / (1 + clientsPerEnclave),
                files + " open files",
                "LimitNOFILE or `ulimit -n`"),
            new Room(
                spare(processes, RESERVE), processes + " processes", "LimitNPROC or `ulimit -u`"),
            new Room(spare(tasks, RESERVE), tasks + " tasks", "TasksMax or the pids limit"),
            new Room(
                spare(mappings, RESERVED_MAPPINGS) / MAPPINGS_PER_ENCLAVE,
                mappings + " memory mappings",
                "`sysctl vm.max_map_count`"))
        .min(Comparator.comparingLong(Room::enclaves))
        .orElseThrow();
  }

  /**
   * Checks that a replica with these settings fits.
   *
   * @throws UnavailableException with both ways out, if it does not
   */
  public void require(int maxEnclaves, int clientsPerEnclave) {
    Room room = room(clientsPerEnclave);
    if (room.enclaves() < maxEnclaves) {
      throw new UnavailableException(
          ("securekeeper.maxEnclaves is %d, but this process's limit of %s leaves room for %d"
                  + " enclaves and their clients. Raise it with %s, or lower securekeeper.maxEnclaves.")
              .formatted(maxEnclaves, room.limit(), room.enclaves(), room.setting()));
    }
  }

  private static long spare(long limit, long reserve) {
    return Math.max(0, limit - reserve);
  }

  /** The soft limit, which the JVM has raised to the hard one if it is that on open files. */
  private long processLimit(String name) {
    return lines(root.resolve("proc/self/limits")).stream()
        .filter(line -> line.startsWith(name))
        .mapToLong(line -> number(line.substring(name.length()).strip().split(" ", 2)[0]))
        .min()
        .orElse(Long.MAX_VALUE);
  }

  /** The least pids.max of this process's cgroup and those above it, under cgroup v1 or v2. */
  private long tasks() {
    long least = Long.MAX_VALUE;
    for (String line : lines(root.resolve("proc/self/cgroup"))) {
      String[] membership = line.split(":", 3);
      if (membership[1].isEmpty() || membership[1].equals("pids")) {
        Path top = root.resolve("sys/fs/cgroup").resolve(membership[1]);
        for (Path group = Path.of(membership[2]); group != null; group = group.getParent()) {
          least = Math.min(least, limitIn(Path.of(top.toString(), group.toString(), "pids.max")));
        }
      }
    }
    return least;
  }

  private static long limitIn(Path file) {
    return lines(file).stream().mapToLong(HostLimits::number).min().orElse(Long.MAX_VALUE);
  }

  private static long number(String value) {
    return value.equals("unlimited") || value.equals("max")
        ? Long.MAX_VALUE
        : Long.parseLong(value);
  }

  /** A limit that this process cannot see is none that it can check. */
  private static List<String> lines(Path file) {
    try {
      return Files.readAllLines(file);
    } catch (IOException e) {
      return List.of();
    }
  }
}
