package org.securekeeper.base;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Objects;

/** Files that only their owner may read, and that a crash or a full disk leaves whole. */
public final class PrivateFiles {
  /** Ends the name of a file that a crash has left half written. */
  public static final String UNFINISHED = ".unfinished";

  private PrivateFiles() {}

  /** Creates a folder for the current user alone. One that exists keeps its permissions. */
  public static void createFolder(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      Files.createDirectories(
          folder,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    }
  }

  public static void write(Path file, String text) throws IOException {
    write(file, ByteBuffer.wrap(text.getBytes(StandardCharsets.UTF_8)));
  }

  /** Replaces the file in one step. Direct buffers reach the disk without a copy in the heap. */
  public static void write(Path file, ByteBuffer... parts) throws IOException {
    replace(
        file,
        (draft, channel) -> {
          for (ByteBuffer part : parts) {
            for (ByteBuffer rest = part.duplicate(); rest.hasRemaining(); ) {
              channel.write(rest);
            }
          }
        });
  }

  /** Fills the draft of a file. It leaves the channel open. */
  public interface Content {
    void fill(Path draft, FileChannel channel) throws IOException;
  }

  /** Replaces the file in one step. */
  public static void replace(Path file, Content content) throws IOException {
    Path folder = Objects.requireNonNull(file.toAbsolutePath().getParent());
    // A temporary file has mode 0600 from its first moment.
    Path draft = Files.createTempFile(folder, "." + file.getFileName(), UNFINISHED);
    try {
      try (FileChannel channel = FileChannel.open(draft, WRITE)) {
        content.fill(draft, channel);
        channel.force(true);
      }
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
      force(folder);
    } catch (FileSystemException e) {
      throw e;
    } catch (IOException e) {
      // "No space left on device" comes without the file's name.
      throw new IOException("cannot write " + file + ": " + e.getMessage(), e);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  /** Puts a file, or the names in a folder, on the disk. */
  public static void force(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path, READ)) {
      channel.force(true);
    }
  }

  /** Deletes what crashes have left of earlier writes. Nobody else may be writing the file. */
  public static void deleteDrafts(Path file) throws IOException {
    Path folder = Objects.requireNonNull(file.toAbsolutePath().getParent());
    try (var drafts =
        Files.newDirectoryStream(folder, "." + file.getFileName() + "*" + UNFINISHED)) {
      for (Path draft : drafts) {
        Files.delete(draft);
      }
    }
  }

  /** Reads a whole file into a direct buffer, so that no heap dump holds it. */
  public static ByteBuffer read(Path file, int limit) throws IOException {
    try (FileChannel channel = FileChannel.open(file, READ)) {
      long size = channel.size();
      if (size > limit) {
        throw new IOException(file + " is longer than " + limit + " bytes");
      }
      ByteBuffer content = ByteBuffer.allocateDirect((int) size);
      while (content.hasRemaining()) {
        if (channel.read(content) < 0) {
          break;
        }
      }
      return content.flip();
    }
  }
}
