package org.securekeeper.admin.offline;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.StreamSupport;
import org.apache.zookeeper.common.PathUtils;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.LedgerHistory;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.server.backup.Znode;

/** Signs the state of a backup, and says later whether a backup is genuine and complete. */
public final class Backups {
  /** A signed state. The root of its hash tree is in hex. */
  public record Checkpoint(int nodes, long zxid, Instant time, String root) {}

  /**
   * The backup passes if there are no problems.
   *
   * @param checkpoint the one that it was compared with
   * @param proved whether it was compared with the ledger: now, or when the file was written
   * @param taken when {@code backup} wrote the file; null for a data folder
   */
  public record Verdict(
      long nodes,
      long zxid,
      int problems,
      @Nullable Checkpoint checkpoint,
      boolean proved,
      @Nullable Instant taken) {}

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
      List<DataFolder> folders = source.newestFirst(progress);
      FolderState state = Source.read(folders.get(0), progress);
      Encrypted form = keys.formOf(state);
      if (authenticate(folders, state, form, "/").problems() > 0) {
        throw new CommandException(
            "The data is damaged, and nothing was signed. Use another replica's folder.");
      }
      var header =
          new CheckpointHeader(
              form.keyMark(), state.zxid(), Instant.now().getEpochSecond(), state.size());
      return summary(header, save(header, state, keys, file));
    }
  }

  /**
   * Checks the subtree at {@code path}, in data folders or in the file of a backup. Only a ledger
   * or a checkpoint shows a node that is missing or old.
   */
  public Verdict verify(Source source, @Nullable Path checkpoint, String path) throws IOException {
    String top = subtree(path);
    OwnerState now = owner.read();
    Path file = source.file().orElse(null);
    Verdict verdict;
    try (OwnerKeys keys = new OwnerKeys(now);
        var signed =
            checkpoint == null ? null : new CheckpointReader(checkpoint, keys.ownerKeys());
        var backup = file == null ? null : BackupFile.open(now, file)) {
      if (backup != null) {
        verdict = verify(backup, keys, signed, top);
      } else {
        List<DataFolder> folders = source.newestFirst(progress);
        FolderState state = Source.read(folders.get(0), progress);
        verdict =
            signed == null
                ? authenticate(folders, state, keys.formOf(state), top)
                : compare(state, keys, signed, top);
      }
    }
    if (verdict.problems == 0 && verdict.nodes == 0) {
      throw new CommandException("There is no node at the given --path. Check its spelling.");
    }
    return verdict;
  }

  /** The owner signed the file after all checks, so its signature stands for them. */
  private Verdict verify(
      BackupFile backup, OwnerKeys keys, @Nullable CheckpointReader signed, String top)
      throws IOException {
    if (signed != null) {
      throw new CommandException("A backup's file is signed itself. Leave --checkpoint out.");
    }
    String stored = keys.storedPath(backup, top);
    long nodes = backup.check(node -> NodePaths.within(node.path(), stored), progress);
    return new Verdict(nodes, backup.zxid(), 0, null, backup.proved(), backup.time());
  }

  private Verdict authenticate(
      List<DataFolder> folders, FolderState state, Encrypted form, String top) throws IOException {
    String stored = form.storedPath(top);
    try (FolderLedger found = ledgerOf(folders, state, form)) {
      OwnersLedger ledger = found == null ? null : found.ledger();
      Inspection inspection = new Inspection(state, form, stored, ledger, findings);
      inspection.authenticate(progressOver(state, stored));
      return new Verdict(
          inspection.nodes(), state.zxid(), inspection.finish(), null, ledger != null, null);
    }
  }

  private Verdict compare(FolderState state, OwnerKeys keys, CheckpointReader signed, String top)
      throws IOException {
    Encrypted form = keys.formOf(state, signed.header());
    String stored = form.storedPath(top);
    // No finding counts before the checkpoint's signature, at its end, has passed.
    List<String> found = new ArrayList<>();
    Inspection inspection = new Inspection(state, form, stored, null, found::add);
    inspection.compare(signed, progressOver(state, stored));
    int problems = inspection.finish();
    found.forEach(findings);
    if (signed.hasReplacedKey()) {
      problems++;
      findings.accept(
          Finding.ofFile(
              "unproved",
              "the checkpoint's key has been replaced, and whoever has it can sign any state."
                  + " If you trust this copy, sign it again with 'securekeeper checkpoint'"));
    }
    Checkpoint checkpoint = summary(signed.header(), signed.root());
    return new Verdict(inspection.nodes(), state.zxid(), problems, checkpoint, false, null);
  }

  private @Nullable FolderLedger ledgerOf(
      List<DataFolder> folders, FolderState state, Encrypted form) throws IOException {
    byte[] founding = LedgerHistory.founding(owner.read()).orElse(null);
    try {
      return FolderLedger.of(folders.get(0), state.zxid(), folders, form.keyset(), founding);
    } catch (ProtocolException e) {
      if (founding != null) {
        findings.accept(
            Finding.ofFile("note", "no ledger vouches for the data: " + e.getMessage()));
      }
      return null;
    }
  }

  private Progress progressOver(FolderState state, String stored) {
    long size = StreamSupport.stream(state.subtree(stored).spliterator(), false).count();
    return new Progress(progress, "Verifying", size);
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
      byte[] signature = keys.ownerKeys().get(0).signCheckpoint(header.statement(root));
      out.write(new FieldWriter().bytes(root).bytes(signature).toBytes());
      out.flush();
      channel.force(true);
      Files.move(unfinished, file);
      PrivateFiles.force(folder);
      return root;
    } finally {
      Files.deleteIfExists(unfinished);
    }
  }

  /** The path without a slash at its end. It must be a legal one. */
  public static String subtree(String path) {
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
