package org.securekeeper.admin.cli;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.Rollout;
import picocli.CommandLine.Option;

/** The options of every command that waits for the replicas. */
final class RolloutOptions {
  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      description = "How long each stage waits for the replicas, such as 90s or 5m. Default: 60s.")
  private Duration timeout = Duration.ofSeconds(60);

  @Option(
      names = "--skip",
      paramLabel = "REPLICA",
      split = ",",
      description = "Do not wait for this replica. It catches up when it is back.")
  private List<String> skipped = new ArrayList<>();

  /** For a command that waits only if the keys rotate. */
  void finishRotation(OwnerFolder folder, Consumer<String> progress)
      throws IOException, InterruptedException {
    if (folder.read().keyset().rotating()) {
      on(folder, progress).withoutNewcomers().finish();
    }
  }

  Rollout on(OwnerFolder folder, Consumer<String> progress) {
    return new Rollout(folder, timeout, skipped, progress);
  }
}
