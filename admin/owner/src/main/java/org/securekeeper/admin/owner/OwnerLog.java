package org.securekeeper.admin.owner;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One line of JSON for each change and decision, with the hash of the whole line before it. It is
 * opened for each, so it can be rotated. Lines are read as Latin-1, so that a cut one keeps its
 * bytes.
 */
final class OwnerLog {
  private static final Gson JSON = new GsonBuilder().disableHtmlEscaping().create();
  private static final int BLOCK_BYTES = 4096;

  /** A file lock keeps out other processes only, and closing any channel of the file drops it. */
  private static final Object THIS_PROCESS = new Object();

  private record Line(
      String time,
      String event,
      String reason,
      long serial,
      @Nullable String hash,
      @Nullable String previous) {}

  private final Path file;

  OwnerLog(Path file) {
    this.file = file;
  }

  /** Returns once the line is on disk. */
  void append(String event, String reason, Map<String, ?> details) throws IOException {
    JsonObject entry = new JsonObject();
    entry.addProperty("time", Instant.now().truncatedTo(ChronoUnit.MILLIS).toString());
    entry.addProperty("event", event);
    entry.addProperty("reason", reason);
    new TreeMap<>(details).forEach((key, value) -> entry.add(key, JSON.toJsonTree(value)));
    synchronized (THIS_PROCESS) {
      try (FileChannel log = OwnerFolder.openPrivately(file, READ, WRITE)) {
        log.lock();
        String tail = tail(log);
        entry.addProperty("previous", lastWhole(tail).map(OwnerLog::hash).orElse(""));
        // A crash or a full disk can cut a line, which must not swallow the next.
        String line = (tail.isEmpty() || tail.endsWith("\n") ? "" : "\n") + JSON.toJson(entry);
        log.position(log.size());
        for (ByteBuffer rest = UTF_8.encode(line + "\n"); rest.hasRemaining(); ) {
          log.write(rest);
        }
        log.force(false);
      } catch (IOException e) {
        throw new IOException("cannot write the owner's log " + file + ": " + e.getMessage(), e);
      }
    }
  }

  /** The logged changes that {@code history} lacks, each with its time. */
  List<String> changesOutside(History history) throws IOException {
    synchronized (THIS_PROCESS) {
      try (Stream<String> lines = lines()) {
        return lines
            .flatMap(line -> parse(line).stream())
            .filter(it -> it.hash() != null && history.lacks(it.serial(), it.hash()))
            .map(it -> "change %d at %s: %s".formatted(it.serial(), it.time(), it.reason()))
            .toList();
      }
    }
  }

  /** The numbers of the lines that do not follow the line before them. */
  List<Long> breaks() throws IOException {
    List<Long> breaks = new ArrayList<>();
    synchronized (THIS_PROCESS) {
      try (Stream<String> all = lines()) {
        String expected = "";
        // A log that began under format 1 has no hashes at first.
        boolean chained = false;
        Iterator<String> lines = all.iterator();
        for (long number = 1; lines.hasNext(); number++) {
          String text = lines.next();
          Optional<Line> line = parse(text);
          chained |= line.map(Line::previous).isPresent();
          if (chained && line.isPresent() && !expected.equals(line.get().previous())) {
            breaks.add(number);
          }
          expected = line.isPresent() ? hash(text) : expected;
        }
      }
    }
    return breaks;
  }

  @SuppressWarnings("StreamResourceLeak") // Both callers close it.
  private Stream<String> lines() throws IOException {
    return Files.exists(file) ? Files.lines(file, ISO_8859_1) : Stream.empty();
  }

  private static Optional<Line> parse(String line) {
    try {
      return Optional.ofNullable(
          JSON.fromJson(new String(line.getBytes(ISO_8859_1), UTF_8), Line.class));
    } catch (JsonParseException e) {
      return Optional.empty();
    }
  }

  private static String hash(String line) {
    return History.hash(line.getBytes(ISO_8859_1));
  }

  /** The end of the log, back to a line that is whole. */
  private static String tail(FileChannel log) throws IOException {
    for (long length = BLOCK_BYTES; ; length *= 2) {
      ByteBuffer block = ByteBuffer.allocate(Math.toIntExact(Math.min(log.size(), length)));
      log.read(block, log.size() - block.capacity());
      String tail = new String(block.array(), ISO_8859_1);
      if (length >= log.size() || lastWhole(tail.substring(tail.indexOf('\n') + 1)).isPresent()) {
        return tail;
      }
    }
  }

  private static Optional<String> lastWhole(String lines) {
    return lines.lines().filter(line -> parse(line).isPresent()).reduce((earlier, later) -> later);
  }
}
