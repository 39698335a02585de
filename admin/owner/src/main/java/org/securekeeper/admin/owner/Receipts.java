package org.securekeeper.admin.owner;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.server.provision.Custody;

/**
 * The receipts that a folder has seen: that of its own last state, and any of another history. They
 * lie beside owner.json, so they outlast a restore of that file.
 */
final class Receipts {
  static final String FOLDER = "receipts";
  private static final String SUFFIX = ".receipt";

  private final Path folder;

  Receipts(Path folder) {
    this.folder = folder;
  }

  /** Returns whether it is news. */
  boolean keep(Receipt receipt) throws IOException {
    if (Files.exists(file(receipt))) {
      return false;
    }
    PrivateFiles.createFolder(folder);
    PrivateFiles.write(file(receipt), ByteBuffer.wrap(receipt.encode()));
    return true;
  }

  /** Keeps the receipt of a state that was just stored, in place of those that it covers. */
  void advanceTo(OwnerState state) throws IOException {
    History history = History.of(state);
    Receipt own = Receipt.of(state, history);
    keep(own);
    for (Receipt other : all()) {
      if (!other.equals(own) && !history.lacks(other.serial(), other.hash())) {
        Files.deleteIfExists(file(other));
      }
    }
  }

  /** The newest state of another history that a replica has handed in. */
  Optional<OwnerState> other(OwnerState own) throws IOException {
    Path file = folder.resolve(Custody.FILE);
    return Files.exists(file) ? Deposit.open(own, Files.readAllBytes(file)) : Optional.empty();
  }

  void keepOther(OwnerState own, OwnerState other, byte[] deposit) throws IOException {
    if (other(own).filter(kept -> kept.serial() > other.serial()).isEmpty()) {
      PrivateFiles.createFolder(folder);
      PrivateFiles.write(folder.resolve(Custody.FILE), ByteBuffer.wrap(deposit));
    }
  }

  List<Receipt> all() throws IOException {
    List<Receipt> all = new ArrayList<>();
    if (Files.notExists(folder)) {
      return all;
    }
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, "*" + SUFFIX)) {
      for (Path file : files) {
        try {
          Receipt.decode(Files.readAllBytes(file)).ifPresent(all::add);
        } catch (NoSuchFileException e) {
          // A change has just replaced it.
        }
      }
    }
    return all;
  }

  private Path file(Receipt receipt) {
    return folder.resolve(receipt.serial() + "-" + receipt.hash() + SUFFIX);
  }
}
