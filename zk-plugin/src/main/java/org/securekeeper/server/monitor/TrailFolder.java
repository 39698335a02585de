package org.securekeeper.server.monitor;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE_NEW;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The files of docs/audit.md on a replica's disk. One thread at a time may change them. */
final class TrailFolder {
  static final int FRAME_BYTES = Long.BYTES + Integer.BYTES;

  private static final long FILE_BYTES = 64 << 20;
  private static final int RECENT_BYTES = 4 << 20;

  /**
   * @param key tells this file from another that has taken its name
   */
  private record Open(Path path, FileChannel channel, Object key, long start) {}

  private final Path folder;

  /** The open file's last batches, of which a log rotator's copy or the owner may lack some. */
  private final Deque<byte[]> recent = new ArrayDeque<>();

  private long recentBytes;
  private @Nullable Open open;

  /** The offset of the next record. */
  private long offset = -1;

  TrailFolder(Path folder) {
    this.folder = folder;
  }

  /** Oldest first. */
  List<Path> files() throws IOException {
    if (!Files.isDirectory(folder)) {
      return List.of();
    }
    try (Stream<Path> all = Files.list(folder)) {
      return all.filter(it -> it.toFile().getName().matches("[0-7][0-9a-f]{15}\\.trail"))
          .sorted()
          .toList();
    }
  }

  long bytes() throws IOException {
    return files().stream().map(Path::toFile).mapToLong(File::length).sum();
  }

  long freeBytes() {
    return folder.toFile().getUsableSpace();
  }

  /** Fills in the records' offsets, and syncs them. After a failure, give the same ones again. */
  void append(byte[] records) throws IOException {
    Open file = open;
    if (file == null || offset - file.start >= FILE_BYTES) {
      if (file != null) {
        recent.clear();
        recentBytes = 0;
      }
      file = begin();
    }
    ByteBuffer frames = ByteBuffer.wrap(records);
    for (int at = 0; at < records.length; at += FRAME_BYTES + frames.getInt(at + Long.BYTES)) {
      frames.putLong(at, offset + at);
    }
    write(file, List.of(records), offset - file.start);
    offset += records.length;
    recent.add(records);
    recentBytes += records.length;
    while (recentBytes - recent.element().length >= RECENT_BYTES) {
      recentBytes -= recent.remove().length;
    }
  }

  /** If the open file was moved, deleted or emptied, begins another with its last records. */
  void replaceIfTaken() throws IOException {
    if (recent.isEmpty() || (open != null && isInPlace(open))) {
      return;
    }
    // What is left under the old name is nothing, or the batch that came after it was emptied.
    if (open != null && open.path.toFile().length() <= recent.getLast().length) {
      Files.deleteIfExists(open.path);
    }
    begin();
  }

  private boolean isInPlace(Open file) throws IOException {
    try {
      BasicFileAttributes found = Files.readAttributes(file.path, BasicFileAttributes.class);
      return Objects.equals(found.fileKey(), file.key) && found.size() == offset - file.start;
    } catch (NoSuchFileException e) {
      return false;
    }
  }

  /** Each start has a file of its own, so that a record which a crash has cut hides no other. */
  private Open begin() throws IOException {
    Open previous = open;
    open = null;
    if (previous != null) {
      previous.channel.close();
    }
    Files.createDirectories(folder);
    if (offset < 0) {
      List<Path> files = files();
      offset = files.isEmpty() ? 0 : endOfWholeRecords(files.get(files.size() - 1));
    }
    long start = offset - recentBytes;
    Path path = folder.resolve(HexFormat.of().toHexDigits(start) + ".trail");
    // If it is there, it has no record that is not written again now.
    Files.deleteIfExists(path);
    FileChannel channel = FileChannel.open(path, CREATE_NEW, APPEND);
    try {
      Object key = Files.readAttributes(path, BasicFileAttributes.class).fileKey();
      Open file = new Open(path, channel, key, start);
      write(file, List.copyOf(recent), 0);
      open = file;
      return file;
    } catch (IOException e) {
      channel.close();
      throw e;
    }
  }

  private static void write(Open file, List<byte[]> batches, long size) throws IOException {
    try {
      for (byte[] batch : batches) {
        for (ByteBuffer rest = ByteBuffer.wrap(batch); rest.hasRemaining(); ) {
          file.channel.write(rest);
        }
      }
      file.channel.force(false);
    } catch (IOException e) {
      file.channel.truncate(size);
      throw e;
    }
  }

  private static long endOfWholeRecords(Path file) throws IOException {
    long start = HexFormat.fromHexDigitsToLong(file.toFile().getName(), 0, 16);
    long size = Files.size(file);
    long whole = 0;
    try (var in = new DataInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
      while (size - whole >= FRAME_BYTES) {
        in.readLong();
        int length = in.readInt();
        if (length <= 0 || length > size - whole - FRAME_BYTES) {
          break;
        }
        in.skipNBytes(length);
        whole += FRAME_BYTES + length;
      }
    }
    // A file with no whole record is damaged in a way that the owner should get to see.
    return start + (whole == 0 ? size : whole);
  }
}
