package org.securekeeper.faults;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.TestClusters;

/**
 * A real file system of a few megabytes. It is mounted in a user namespace, which needs no root,
 * and other processes reach it through the /proc entry of the one that holds it.
 */
final class SmallDisk implements AutoCloseable {
  private static final int BYTES = 16 << 20;
  private static final String MOUNT =
      "mount -t tmpfs -o size=" + BYTES + " tmpfs \"$0\" && echo mounted && read -r _";

  private final Child holder;
  private final Path point = TestClusters.newFolder("disk");
  private final Path root;

  SmallDisk() throws IOException, InterruptedException {
    assumeTrue(Child.run("unshare", "-rm", "true").exit() == 0, "needs user namespaces");
    holder = Child.start(new ProcessBuilder("unshare", "-rm", "sh", "-c", MOUNT, point.toString()));
    holder.awaitOutput("mounted");
    root = Path.of("/proc/" + holder.process().pid() + "/root" + point);
  }

  Path newFolder(String name) throws IOException {
    // A program that resolves the path's links ends up outside the namespace.
    Files.createDirectory(point.resolve(name));
    return Files.createDirectory(root.resolve(name));
  }

  /** Leaves about two megabytes free. */
  void crowd() throws IOException {
    Files.write(root.resolve("ballast"), new byte[BYTES - (2 << 20)]);
  }

  void fill() {
    assertThatThrownBy(
            () -> Files.write(root.resolve("ballast"), new byte[BYTES], StandardOpenOption.APPEND))
        .hasMessageContaining("No space left");
  }

  void makeRoom() throws IOException {
    Files.delete(root.resolve("ballast"));
  }

  @Override
  public void close() {
    holder.close();
  }
}
