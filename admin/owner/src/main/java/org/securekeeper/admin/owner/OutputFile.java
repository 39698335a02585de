package org.securekeeper.admin.owner;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.function.Predicate;
import org.securekeeper.admin.CommandException;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.server.provision.Answer;

/** Checks a command's {@code --out} before anything is changed. */
final class OutputFile {
  private static final long LARGEST_OUTPUT = Answer.MAX_BYTES;

  private OutputFile() {}

  /** A mistyped path must not cost a file, so only the same command's output is replaced. */
  static void prepare(Path file, Predicate<byte[]> isEarlierOutput) throws IOException {
    if (Files.isDirectory(file)) {
      throw new CommandException(file + " is a folder. Give --out the name of a file.");
    }
    if (Files.exists(file)
        && !(Files.isRegularFile(file)
            && Files.size(file) <= LARGEST_OUTPUT
            && isEarlierOutput.test(Files.readAllBytes(file)))) {
      throw new CommandException(file + " holds something else. Choose another --out.");
    }
    Path folder = Objects.requireNonNull(file.toAbsolutePath().getParent());
    PrivateFiles.createFolder(folder);
    if (!Files.isWritable(folder)) {
      throw new CommandException("Cannot write to " + folder + ". Choose another --out.");
    }
  }
}
