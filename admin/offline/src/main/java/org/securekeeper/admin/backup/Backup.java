package org.securekeeper.admin.backup;

import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.zookeeper.Quotas;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.offline.NodePaths;
import org.securekeeper.admin.owner.OwnerState;

/** Copies a running cluster's tree into one encrypted and signed file. */
public final class Backup {
  private static final Duration REPORT = Duration.ofSeconds(2);

  /** What the owner's signature covers. The root is the file's SHA-256 up to there, in hex. */
  public record Summary(long nodes, Instant time, String root) {}

  private Backup() {}

  /** The file appears only once it has been read back whole. */
  public static Summary take(OwnerState state, String servers, Path file, Consumer<String> progress)
      throws IOException, InterruptedException {
    if (Files.exists(file)) {
      throw new CommandException(
          file + " exists, and a backup is never overwritten. Give --out a new name.");
    }
    Path folder = Files.createDirectories(file.toAbsolutePath().getParent());
    Path unfinished = Files.createTempFile(folder, ".backup-", ".unfinished");
    unfinished.toFile().deleteOnExit();
    try (LiveTree tree = LiveTree.connect(state, servers);
        FileChannel channel = FileChannel.open(unfinished, StandardOpenOption.WRITE)) {
      BackupFile out = new BackupFile(state, Channels.newOutputStream(channel));
      walk(tree, out, progress);
      out.finish();
      channel.force(true);
      Summary summary = check(state, unfinished);
      Files.move(unfinished, file);
      return summary;
    } finally {
      Files.deleteIfExists(unfinished);
    }
  }

  /** Fails unless the file is this owner's, and whole. */
  public static Summary check(OwnerState state, Path file)
      throws IOException, InterruptedException {
    return BackupFile.read(state, file, node -> {});
  }

  private static void walk(LiveTree tree, BackupFile out, Consumer<String> progress)
      throws IOException, InterruptedException {
    tree.catchUp();
    Deque<String> waiting = new ArrayDeque<>(List.of("/"));
    long copied = 0;
    long reported = System.nanoTime();
    while (!waiting.isEmpty()) {
      List<String> window = new ArrayList<>();
      while (window.size() < LiveTree.WINDOW && !waiting.isEmpty()) {
        window.add(waiting.pop());
      }
      for (LiveTree.Found found : tree.fetch(window).stream().flatMap(Optional::stream).toList()) {
        String path = found.node().path();
        if (found.stat().getEphemeralOwner() != 0 || path.equals(Quotas.procZookeeper)) {
          continue;
        }
        out.add(found.node());
        copied++;
        if (found.stat().getNumChildren() > 0) {
          tree.children(path).forEach(name -> waiting.push(NodePaths.child(path, name)));
        }
      }
      if (System.nanoTime() - reported >= REPORT.toNanos()) {
        reported = System.nanoTime();
        progress.accept(String.format(Locale.ROOT, "Copied: %,d nodes", copied));
      }
    }
  }
}
