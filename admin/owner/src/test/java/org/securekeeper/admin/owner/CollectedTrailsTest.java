package org.securekeeper.admin.owner;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.server.provision.Answer;
import org.securekeeper.server.provision.TrailPiece;

class CollectedTrailsTest {
  @TempDir Path dir;

  @Test
  void aHostCanOnlyAddToItsCopy() throws IOException {
    assertThat(deliver(0, "first").collected()).isEqualTo(5);
    assertThat(deliver(0, "other").collected()).isEqualTo(5);
    assertThat(deliver(9, "later").collected()).isEqualTo(5);
    assertThat(deliver(5, "+").collected()).isEqualTo(6);
    assertThat(dir.resolve("trail/zk1/00000001-ab.trail")).hasContent("first+");
  }

  @Test
  void aHostCannotFillTheOwnersDisk() throws IOException {
    deliver(0, "first");
    Path sparse = dir.resolve("trail/zk1/00000000-cd.trail");
    try (RandomAccessFile file = new RandomAccessFile(sparse.toFile(), "rw")) {
      file.setLength(dir.toFile().getTotalSpace());
    }
    assertThat(deliver(5, "+").refusal()).contains("used up its room");
  }

  private Answer deliver(long position, String bytes) throws IOException {
    return new CollectedTrails(dir)
        .take("zk1", new TrailPiece("ab", position, bytes.getBytes(UTF_8)));
  }
}
