package org.securekeeper.admin.trail;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.securekeeper.admin.CommandException;

/** Cuts one replica's trail files into records. It goes by the host's own offsets. */
final class TrailFiles {
  private static final int FRAME_BYTES = 12;
  private static final int MAX_RECORD = 128 << 20;
  private static final int SEARCH_DEPTH = 3;

  private final List<Path> files;

  TrailFiles(Path folder) throws IOException {
    try (Stream<Path> found = Files.walk(folder, SEARCH_DEPTH, FileVisitOption.FOLLOW_LINKS)) {
      files = found.filter(file -> file.toString().endsWith(".trail")).sorted().toList();
    }
    if (files.isEmpty()) {
      throw new CommandException(
          folder
              + " holds no audit trail. Give a replica's dataDir, and check that 'securekeeper policy show' has an audit list.");
    }
    if (files.stream().map(Path::getParent).distinct().count() > 1) {
      throw new CommandException(folder + " holds several trails. Give each replica's folder.");
    }
  }

  /**
   * @param pruned whether the oldest files are known to be gone
   * @param records takes each record's place, in words, and its bytes
   */
  void read(boolean pruned, BiConsumer<String, byte[]> records, Consumer<String> problems)
      throws IOException {
    long expected = pruned ? -1 : 0;
    for (Path file : files) {
      long size = Files.size(file);
      try (var in = new DataInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
        for (long at = 0; at < size; ) {
          String place = file + " at byte " + at;
          long room = size - at - FRAME_BYTES;
          long offset = room < 0 ? expected : in.readLong();
          int length = room < 0 ? -1 : in.readInt();
          if (length < 0 || length > Math.min(room, MAX_RECORD)) {
            problems.accept(place + ": the rest of the file is cut or damaged");
            expected = -1;
            break;
          }
          if (expected >= 0 && offset != expected) {
            problems.accept(place + ": records before it are missing or out of order");
          }
          records.accept(place, in.readNBytes(length));
          at += FRAME_BYTES + length;
          expected = offset + FRAME_BYTES + length;
        }
      }
    }
  }
}
