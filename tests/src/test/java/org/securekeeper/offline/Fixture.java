package org.securekeeper.offline;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.zookeeper.server.DataTree;
import org.securekeeper.admin.offline.Codec;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;

/** A private copy of the committed backup of format 1, which its README describes. */
record Fixture(Path owner, Path data, Path checkpoint) {
  private static final Path COMMITTED =
      TestClusters.checkout().resolve("tests/src/test/resources/backup-format-1");

  static Fixture copy() throws IOException {
    Path copy = Folders.copy(COMMITTED);
    return new Fixture(copy.resolve("owner"), copy.resolve("data"), copy.resolve("checkpoint"));
  }

  /** What a client saw of the cluster just before it was stopped. */
  static List<String> listing() throws IOException {
    return Files.readAllLines(COMMITTED.resolve("listing.txt"));
  }

  DataTree tree() throws IOException {
    return Folders.load(data);
  }

  String stored(String path) throws IOException {
    OwnerState state = OwnerFolder.open(owner).read();
    try (Codec codec = Codec.of(state.keyset().encode(), state.policy())) {
      return codec.storedPath(path);
    }
  }

  Outcome verify(Path from, Object... more) {
    Stream<Object> words = Stream.of("verify", "--owner", owner, "--from", from);
    return Cli.run(Stream.concat(words, Stream.of(more)).toArray());
  }

  Outcome verifyAgainstCheckpoint(Path from) {
    return verify(from, "--checkpoint", checkpoint);
  }
}
