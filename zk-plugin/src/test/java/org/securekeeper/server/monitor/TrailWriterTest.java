package org.securekeeper.server.monitor;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TrailWriterTest {
  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();

  @TempDir Path dir;

  @AfterEach
  void stop() throws InterruptedException {
    thread.shutdown();
    assertThat(thread.awaitTermination(1, TimeUnit.MINUTES)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"move", "create", "delete", "truncate"})
  void aRotatorThatTakesTheOpenFileLosesNothing(String way) throws Exception {
    TrailWriter writer = new TrailWriter(dir, thread);
    Path open = write(writer, 1).get(0);
    // On the writer's thread, so that these steps are one for it.
    thread
        .submit(
            () -> {
              switch (way) {
                case "move" -> Files.move(open, dir.resolve("archive"));
                case "create" ->
                    Files.createFile(Files.move(open, dir.resolve("archive")).resolveSibling(open));
                case "delete" -> Files.delete(open);
                default -> Files.write(open, new byte[0]);
              }
              return null;
            })
        .get();
    assertThat(records(write(writer, 2))).containsExactly("0: 1", "16: 2");
  }

  @Test
  void afterACrashTheNextFileBeginsInPlaceOfTheHalfRecord() throws Exception {
    TrailFolder crashed = new TrailFolder(dir);
    crashed.append(ByteBuffer.allocate(16).putInt(8, 4).array());
    Files.write(
        crashed.files().get(0), ByteBuffer.allocate(14).putLong(16).putInt(4).array(), APPEND);
    assertThat(records(write(new TrailWriter(dir, thread), 2).subList(1, 2)))
        .containsExactly("16: 2");
  }

  @Test
  void ofWhatTheOwnerHasOnlyTheOldestGoesAndOnlyWhenItTakesMuchRoom() throws Exception {
    TrailWriter writer = new TrailWriter(dir, thread);
    List<Path> files = List.of(file(0, 1), file(1, 1), file(2, 1));
    writer.release(files.get(2));
    assertThat(writer.writtenFiles()).isEqualTo(files);
    Path huge = file(3, 2L << 30);
    writer.release(files.get(2));
    assertThat(writer.writtenFiles()).containsExactly(files.get(2), huge);
  }

  @Test
  void aClientStopsAtHalfOfTheRoomUntilFilesAreMovedAway() {
    TrailShares shares = new TrailShares();
    shares.measured(1000, 0);
    assertThat(shares.charge("flood", 500)).isTrue();
    assertThat(shares.charge("flood", 1)).isFalse();
    assertThat(shares.charge("modest", 100)).isTrue();
    shares.measured(399, 601);
    assertThat(shares.charge("flood", 0)).isFalse();
    shares.measured(700, 300);
    assertThat(shares.charge("flood", 400)).isFalse();
    assertThat(shares.charge("modest", 0)).isTrue();
    shares.measured(1000, 0);
    assertThat(shares.charge("flood", 400)).isTrue();
  }

  /** A sparse one. */
  private Path file(int offset, long bytes) throws IOException {
    Path path = dir.resolve("%016x.trail".formatted(offset));
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
      file.setLength(bytes);
    }
    return path;
  }

  private static List<Path> write(TrailWriter writer, int record) throws Exception {
    writer.add(Unpooled.copyInt(record), 0, Integer.BYTES);
    return writer.writtenFiles();
  }

  private static List<String> records(List<Path> files) throws IOException {
    List<String> records = new ArrayList<>();
    for (Path file : files) {
      for (ByteBuffer in = ByteBuffer.wrap(Files.readAllBytes(file)); in.hasRemaining(); ) {
        long offset = in.getLong();
        assertThat(in.getInt()).isEqualTo(Integer.BYTES);
        records.add(offset + ": " + in.getInt());
      }
    }
    return records;
  }
}
