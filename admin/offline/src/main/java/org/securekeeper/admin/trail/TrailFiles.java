package org.securekeeper.admin.trail;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.evidence.TextFile;
import org.securekeeper.server.provision.TrailPiece;

/** Cuts one replica's trail files into records. It goes by the host's own offsets. */
final class TrailFiles implements Closeable {
  private static final int FRAME_BYTES = 12;
  private static final int MAX_RECORD = 128 << 20;
  private static final int SEARCH_DEPTH = 3;

  /** As written, or as a log rotator leaves it. */
  private static final String NAME = ".*\\.trail([.-][0-9-]+)?(\\.gz)?";

  /**
   * @param place in words
   * @param mayRepeat whether an earlier file reached this far, as after a log rotator has run
   */
  @SuppressWarnings("ArrayRecordComponent")
  record Found(String place, byte[] bytes, boolean mayRepeat) {}

  private final Path folder;
  private final Optional<String> label;
  private final Iterator<Path> files;
  private final Consumer<String> problems;

  private InputStream in = InputStream.nullInputStream();
  private Path file;
  private long at;

  /** The offset behind the last record, behind all records, and behind those of earlier files. */
  private long expected;

  private long end;
  private long earlierEnd;

  /** A crash leaves half a record, and the next file then begins in its place. */
  private @Nullable String cut;

  /**
   * @param pruned whether the oldest files are known to be gone
   */
  TrailFiles(Path folder, boolean pruned, Consumer<String> problems) throws IOException {
    this.folder = folder;
    this.problems = problems;
    file = folder;
    end = pruned ? -1 : 0;
    List<Path> found;
    try (Stream<Path> all = Files.walk(folder, SEARCH_DEPTH, FileVisitOption.FOLLOW_LINKS)) {
      found =
          all.filter(it -> it.endsWith(TrailPiece.LABEL) || it.toString().matches(NAME))
              .sorted()
              .toList();
    }
    if (found.isEmpty()) {
      throw new CommandException(
          folder
              + " holds no audit trail. Give a replica's dataDir, and check that 'securekeeper policy show' has an audit list.");
    }
    if (found.stream().map(Path::getParent).distinct().count() > 1) {
      throw new CommandException(folder + " holds several trails. Give each replica's folder.");
    }
    Path named = found.get(0).resolveSibling(TrailPiece.LABEL);
    label = found.contains(named) ? TextFile.read(named).lines().findFirst() : Optional.empty();
    files = found.stream().filter(it -> !it.equals(named)).iterator();
  }

  /** The replica's name. A trail of format 1 has none. */
  Optional<String> label() {
    return label;
  }

  String replica() {
    return label.orElse(folder.toString());
  }

  /** Where the last file ends in the middle of a record, once all are read. */
  Optional<String> unfinished() {
    return Optional.ofNullable(cut);
  }

  /** Null after the last. */
  @Nullable Found next() throws IOException {
    while (true) {
      String place = file + " at byte " + at;
      ByteBuffer frame = ByteBuffer.wrap(in.readNBytes(FRAME_BYTES));
      int length = frame.limit() < FRAME_BYTES ? 0 : frame.getInt(Long.BYTES);
      byte[] record = in.readNBytes(length < 0 || length > MAX_RECORD ? 0 : length);
      if (length > 0 && record.length == length) {
        long offset = frame.getLong();
        follow(place, offset);
        at += FRAME_BYTES + length;
        expected = offset + FRAME_BYTES + length;
        end = Math.max(end, expected);
        return new Found(place, record, offset < earlierEnd);
      }
      if (frame.hasRemaining()) {
        unfinished().filter(earlier -> at == 0).ifPresent(problems);
        cut = place + ": the rest of the file is cut or damaged";
      }
      if (!openNext()) {
        return null;
      }
    }
  }

  @Override
  public void close() throws IOException {
    in.close();
  }

  private void follow(String place, long offset) {
    if (at == 0 ? end >= 0 && offset > end : offset != expected) {
      problems.accept(
          cut != null ? cut : place + ": records before it are missing or out of order");
    }
    cut = null;
  }

  private boolean openNext() throws IOException {
    in.close();
    in = InputStream.nullInputStream();
    if (!files.hasNext()) {
      return false;
    }
    file = files.next();
    in = new BufferedInputStream(Files.newInputStream(file));
    if (file.toString().endsWith(".gz")) {
      in = new BufferedInputStream(new GZIPInputStream(in));
    }
    at = 0;
    earlierEnd = end;
    return true;
  }
}
