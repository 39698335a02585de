package org.securekeeper.admin.owner;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** One line of JSON for each change and decision. It is opened for each, so it can be rotated. */
final class AuditLog {
  private static final Gson JSON = new GsonBuilder().disableHtmlEscaping().create();

  private record Change(String time, String event, String reason, long serial, String hash) {}

  private final Path file;

  AuditLog(Path file) {
    this.file = file;
  }

  /** Returns once the line is on disk. */
  void append(String event, String reason, Map<String, ?> details) throws IOException {
    JsonObject entry = new JsonObject();
    entry.addProperty("time", Instant.now().truncatedTo(ChronoUnit.MILLIS).toString());
    entry.addProperty("event", event);
    entry.addProperty("reason", reason);
    new TreeMap<>(details).forEach((key, value) -> entry.add(key, JSON.toJsonTree(value)));
    try (FileChannel log = OwnerFolder.openPrivately(file, StandardOpenOption.APPEND)) {
      String line = (endsMidLine(log.size()) ? "\n" : "") + JSON.toJson(entry) + "\n";
      for (ByteBuffer rest = StandardCharsets.UTF_8.encode(line); rest.hasRemaining(); ) {
        log.write(rest);
      }
      log.force(false);
    } catch (IOException e) {
      throw new IOException("cannot write the audit log " + file + ": " + e.getMessage(), e);
    }
  }

  /** The logged changes that {@code history} lacks, each with its time. */
  List<String> changesOutside(History history) throws IOException {
    if (Files.notExists(file)) {
      return List.of();
    }
    // A cut line may end inside a character.
    try (var in = new InputStreamReader(Files.newInputStream(file), StandardCharsets.UTF_8)) {
      return new BufferedReader(in)
          .lines()
          .flatMap(AuditLog::change)
          .filter(it -> history.lacks(it.serial(), it.hash()))
          .map(it -> "change %d at %s: %s".formatted(it.serial(), it.time(), it.reason()))
          .toList();
    }
  }

  private static Stream<Change> change(String line) {
    try {
      return Stream.ofNullable(JSON.fromJson(line, Change.class))
          .filter(it -> "change".equals(it.event()) && it.hash() != null);
    } catch (JsonParseException e) {
      return Stream.empty();
    }
  }

  /** A crash or a full disk can cut a line, which must not swallow the next. */
  private boolean endsMidLine(long size) throws IOException {
    if (size == 0) {
      return false;
    }
    try (FileChannel log = FileChannel.open(file)) {
      ByteBuffer last = ByteBuffer.allocate(1);
      return log.read(last, size - 1) == 1 && last.get(0) != '\n';
    }
  }
}
