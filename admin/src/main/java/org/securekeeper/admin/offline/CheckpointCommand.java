package org.securekeeper.admin.offline;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.apache.jute.BinaryOutputArchive;
import org.apache.jute.OutputArchive;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.OwnerOptions;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
    name = "checkpoint",
    description = "Authenticate every node of a backup, and sign its state.",
    sortOptions = false)
final class CheckpointCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private OwnerOptions owner;
  @Mixin private SourceOptions source;

  @Option(names = "--out", required = true, paramLabel = "FILE", description = "A new file.")
  private Path file;

  @Override
  public Integer call() throws IOException {
    PrintWriter out = spec.commandLine().getOut();
    PrintWriter err = spec.commandLine().getErr();
    if (Files.exists(file)) {
      throw new CommandException(
          file + " exists, and a checkpoint is never overwritten. Give --out a new name.");
    }
    try (OwnerKeys keys = new OwnerKeys(owner.open())) {
      FolderState state = SourceOptions.read(source.newest(err), err);
      Encrypted form = keys.formOf(state);
      Audit audit = new Audit(state, form, "/");
      audit.authenticate(new Progress(err, "Authenticating", state.size()));
      if (audit.report(out) > 0) {
        throw new CommandException(
            "The data is damaged, and nothing was signed. Use another replica's folder.");
      }
      var header =
          new CheckpointHeader(
              form.keyMark(), state.zxid(), Instant.now().getEpochSecond(), state.size());
      byte[] root = save(header, state, keys);
      out.printf(
          Locale.ROOT,
          "Signed %,d nodes at zxid 0x%x into %s%nRoot: %s%n",
          state.size(),
          state.zxid(),
          file,
          HexFormat.of().formatHex(root));
    }
    return 0;
  }

  private byte[] save(CheckpointHeader header, FolderState state, OwnerKeys keys)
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
      OutputArchive trailer = BinaryOutputArchive.getArchive(out);
      trailer.writeBuffer(root, "root");
      trailer.writeBuffer(keys.ownerKey().signCheckpoint(header.statement(root)), "signature");
      out.flush();
      channel.force(true);
      Files.move(unfinished, file);
      return root;
    } finally {
      Files.deleteIfExists(unfinished);
    }
  }
}
