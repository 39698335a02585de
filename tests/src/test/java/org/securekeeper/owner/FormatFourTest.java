package org.securekeeper.owner;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.cluster.TestClusters;

/** The folder of {@link FormatThreeTest} after one more change. Never make it again. */
class FormatFourTest {
  private static final Path FIXTURES = TestClusters.checkout().resolve("tests/src/test/resources");

  @TempDir Path dir;

  /** Fails if a state's hash ever changes, which would make every replica's receipt a fork. */
  @Test
  void itsReceiptIsOfItsOwnHistory() throws IOException {
    withReceiptAnd("owner-format-4/plain.json").run("history check").succeeded();
  }

  @Test
  void theFolderBeforeItLacksThatChange() throws IOException {
    Owner owner = withReceiptAnd("owner-format-3/plain.json");
    assertThat(owner.run("history check").failed().out()).contains("Another history");
  }

  @Test
  void aChangeMakesItFormatFiveAndKeepsItsHistory() throws IOException {
    Owner owner = withReceiptAnd("owner-format-4/plain.json");

    owner.run("trust set --certificate-lifetime 5d").succeeded();

    assertThat(owner.file()).content().contains("\"format\": 5");
    Files.copy(FIXTURES.resolve("owner-format-4/receipt"), dir.resolve("receipts/again.receipt"));
    owner.run("history check").succeeded();
  }

  private Owner withReceiptAnd(String state) throws IOException {
    Files.copy(FIXTURES.resolve(state), dir.resolve("owner.json"));
    Files.copy(
        FIXTURES.resolve("owner-format-4/receipt"),
        Files.createDirectory(dir.resolve("receipts")).resolve("shown.receipt"));
    return new Owner(dir);
  }
}
