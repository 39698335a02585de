package org.securekeeper.admin.offline;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.jute.BinaryInputArchive;
import org.apache.jute.InputArchive;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.OwnerKey;

/**
 * Streams a checkpoint's entries. They prove nothing until {@link #next} has returned null: only
 * then is the root known and its signature checked.
 */
final class CheckpointReader implements Closeable {
  /** An entry with its stored path. */
  record Located(String path, CheckpointEntry entry) {}

  private final Path file;
  private final List<OwnerKey> owner;
  private final DataInputStream in;
  private final InputArchive archive;
  private final CheckpointHeader header;
  private final HashTree tree = new HashTree();
  private final List<String> ancestors = new ArrayList<>();
  private int entriesRead;
  private byte[] root = new byte[0];
  private boolean replacedKey;

  CheckpointReader(Path file, List<OwnerKey> owner) throws IOException {
    if (!Files.isRegularFile(file)) {
      throw new CommandException(file + " is not a file. Check the path given to --checkpoint.");
    }
    this.file = file;
    this.owner = owner;
    int limit = (int) Math.min(Files.size(file), SnapshotFile.MAX_RECORD);
    in = new DataInputStream(new BufferedInputStream(Files.newInputStream(file), 1 << 16));
    archive = new BinaryInputArchive(in, limit, 0);
    try {
      header = CheckpointHeader.read(archive, file);
    } catch (IOException | CommandException e) {
      in.close();
      throw e instanceof CommandException refusal ? refusal : damaged(file, e);
    }
  }

  CheckpointHeader header() {
    return header;
  }

  /** Empty until all entries are read. */
  byte[] root() {
    return root;
  }

  /** Known once all entries are read. */
  boolean hasReplacedKey() {
    return replacedKey;
  }

  @Nullable Located next() {
    try {
      if (entriesRead == header.nodes()) {
        checkSignature();
        return null;
      }
      entriesRead++;
      CheckpointEntry entry = CheckpointEntry.read(archive);
      tree.add(entry.depth, entry.encode());
      ancestors.subList(entry.depth, ancestors.size()).clear();
      String path =
          entry.depth == 0 ? "/" : NodePaths.child(ancestors.get(entry.depth - 1), entry.name);
      ancestors.add(path);
      return new Located(path, entry);
    } catch (IOException e) {
      throw damaged(file, e);
    }
  }

  private void checkSignature() throws IOException {
    // The signature is checked over the root that the entries give, not the one in the file.
    root = tree.root();
    byte[] written = archive.readBuffer("root");
    byte[] signature = archive.readBuffer("signature");
    if (!Arrays.equals(root, written) || signature == null || in.read() != -1) {
      throw new IOException("the entries do not give the root");
    }
    byte[] statement = header.statement(root);
    replacedKey = owner.stream().noneMatch(key -> key.signedCheckpoint(statement, signature));
    if (owner.stream().noneMatch(key -> key.everSignedCheckpoint(statement, signature))) {
      throw new CommandException(
          file + " is altered, or another owner signed it. Use another copy, or check --owner.");
    }
  }

  @Override
  public void close() throws IOException {
    in.close();
  }

  private static CommandException damaged(Path file, Exception cause) {
    return new CommandException(file + " is altered or cut short. Use another copy of it.", cause);
  }
}
