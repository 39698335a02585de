package org.securekeeper.admin.offline;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.HexFormat;
import java.util.function.Consumer;
import java.util.stream.StreamSupport;
import org.apache.zookeeper.common.PathUtils;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.base.FieldWriter;

/** Signs the state of a backup, and says later whether a backup is genuine and complete. */
public final class Backups {
  /** A signed state. The root of its hash tree is in hex. */
  public record Checkpoint(int nodes, long zxid, Instant time, String root) {}

  /** The backup passes if there are no problems. The checkpoint is the one it was compared with. */
  public record Verdict(long nodes, long zxid, int problems, @Nullable Checkpoint checkpoint) {}

  private final OwnerFolder owner;
  private final Consumer<String> findings;
  private final Consumer<String> progress;

  /**
   * @param findings gets a line for each file or node that is wrong
   */
  public Backups(OwnerFolder owner, Consumer<String> findings, Consumer<String> progress) {
    this.owner = owner;
    this.findings = findings;
    this.progress = progress;
  }

  /** Authenticates every node, and signs the state into a new file. Damaged data is refused. */
  public Checkpoint checkpoint(Source source, Path file) throws IOException {
    if (Files.exists(file)) {
      throw new CommandException(
          file + " exists, and a checkpoint is never overwritten. Give --out a new name.");
    }
    try (OwnerKeys keys = new OwnerKeys(owner)) {
      FolderState state = source.read(progress);
      Encrypted form = keys.formOf(state);
      Inspection inspection = new Inspection(state, form, "/");
      inspection.authenticate(new Progress(progress, "Authenticating", state.size()));
      if (inspection.report(findings) > 0) {
        throw new CommandException(
            "The data is damaged, and nothing was signed. Use another replica's folder.");
      }
      var header =
          new CheckpointHeader(
              form.keyMark(), state.zxid(), Instant.now().getEpochSecond(), state.size());
      return summary(header, save(header, state, keys, file));
    }
  }

  /** Checks the subtree at {@code path}. Only a checkpoint shows a node that is missing or old. */
  public Verdict verify(Source source, @Nullable Path checkpoint, String path) throws IOException {
    String top = subtree(path);
    try (OwnerKeys keys = new OwnerKeys(owner);
        var signed =
            checkpoint == null ? null : new CheckpointReader(checkpoint, keys.ownerKey())) {
      FolderState state = source.read(progress);
      Encrypted form = signed == null ? keys.formOf(state) : keys.formOf(state, signed.header());
      String stored = form.storedPath(top);
      Inspection inspection = new Inspection(state, form, stored);
      long size = StreamSupport.stream(state.subtree(stored).spliterator(), false).count();
      Progress verifying = new Progress(progress, "Verifying", size);
      if (signed == null) {
        inspection.authenticate(verifying);
      } else {
        inspection.compare(signed, verifying);
      }
      int problems = inspection.report(findings);
      if (problems == 0 && size == 0) {
        throw new CommandException("There is no node at the given --path. Check its spelling.");
      }
      return new Verdict(
          size,
          state.zxid(),
          problems,
          signed == null ? null : summary(signed.header(), signed.root()));
    }
  }

  private static Checkpoint summary(CheckpointHeader header, byte[] root) {
    return new Checkpoint(
        header.nodes(),
        header.zxid(),
        Instant.ofEpochSecond(header.epochSecond()),
        HexFormat.of().formatHex(root));
  }

  private static byte[] save(CheckpointHeader header, FolderState state, OwnerKeys keys, Path file)
      throws IOException {
    Path folder = Files.createDirectories(file.toAbsolutePath().getParent());
    Path unfinished = Files.createTempFile(folder, ".checkpoint-", ".unfinished");
    unfinished.toFile().deleteOnExit();
    try (FileChannel channel = FileChannel.open(unfinished, StandardOpenOption.WRITE)) {
      OutputStream out = new BufferedOutputStream(Channels.newOutputStream(channel), 1 << 16);
      out.write(header.encode());
      HashTree tree = new HashTree();
      for (Znode node : state) {
        CheckpointEntry entry = CheckpointEntry.of(node);
        byte[] bytes = entry.encode();
        tree.add(entry.depth, bytes);
        out.write(bytes);
      }
      byte[] root = tree.root();
      byte[] signature = keys.ownerKey().signCheckpoint(header.statement(root));
      out.write(new FieldWriter().bytes(root).bytes(signature).toBytes());
      out.flush();
      channel.force(true);
      Files.move(unfinished, file);
      return root;
    } finally {
      Files.deleteIfExists(unfinished);
    }
  }

  static String subtree(String path) {
    String top =
        path.length() > 1 && path.endsWith("/") ? path.substring(0, path.length() - 1) : path;
    try {
      PathUtils.validatePath(top);
    } catch (IllegalArgumentException e) {
      throw new CommandException("--path is no ZooKeeper path: " + e.getMessage(), e);
    }
    if (NodePaths.depth(top) > NodePaths.MAX_DEPTH) {
      throw new CommandException("--path has more than " + NodePaths.MAX_DEPTH + " levels.");
    }
    return top;
  }
}
