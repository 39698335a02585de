package org.securekeeper.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.security.GeneralSecurityException;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.format.ReferenceFormat.Numbered;
import org.securekeeper.format.ReferenceFormat.Payload;

/** The published vectors, which the core's tests check too. */
class VectorsTest {
  private static List<String> lines;
  private static ReferenceFormat format;

  @BeforeAll
  static void readVectors() throws IOException {
    lines = Files.readAllLines(TestClusters.checkout().resolve("docs/stored-format-1.tsv"));
    format = new ReferenceFormat(hex(rows("keyset").get(0)[1]));
  }

  @Test
  void names() throws Exception {
    for (String[] row : rows("name")) {
      assertThat(format.encode(row[1])).isEqualTo(row[2]);
      assertThat(format.decode(row[2])).isEqualTo(row[1]);
    }
    for (String[] row : rows("bad-name")) {
      assertThatThrownBy(() -> format.decode(row[2]), row[1])
          .isInstanceOfAny(GeneralSecurityException.class, IllegalArgumentException.class);
    }
  }

  @Test
  void payloads() throws Exception {
    for (String[] row : rows("payload")) {
      int version = row[2].equals("none") ? 99 : Integer.parseInt(row[2]);
      assertThat(format.open(row[1], version, hex(row[5])))
          .isEqualTo(new Payload(row[4], row[2], Integer.parseInt(row[3])));
    }
    for (String[] row : rows("bad-payload")) {
      assertThatThrownBy(() -> format.open(row[2], Integer.parseInt(row[3]), hex(row[4])), row[1])
          .isInstanceOf(GeneralSecurityException.class);
    }
  }

  @Test
  void pendingBlobs() throws Exception {
    for (String[] row : rows("pending")) {
      assertThat(format.number(Integer.parseInt(row[1]), hex(row[4])))
          .isEqualTo(new Numbered(row[2], new Payload(row[3], "0", 0)));
    }
  }

  @Test
  void credentials() throws Exception {
    for (String[] row : rows("digest")) {
      assertThat(ReferenceFormat.digestId(row[1])).isEqualTo(row[2]);
      assertThat(format.mappedLogin(row[2])).isEqualTo(row[3]);
      assertThat(ReferenceFormat.digestId(row[3])).isEqualTo(row[4]);
    }
    for (String[] row : rows("x509")) {
      assertThat("CN=" + format.hide("x509", row[1])).isEqualTo(row[2]);
    }
  }

  private static List<String[]> rows(String kind) {
    List<String[]> rows =
        lines.stream()
            .map(line -> line.split("\t", -1))
            .filter(row -> row[0].equals(kind))
            .toList();
    assertThat(rows).isNotEmpty();
    return rows;
  }

  private static byte[] hex(String text) {
    return text.equals("empty") ? new byte[0] : HexFormat.of().parseHex(text);
  }
}
