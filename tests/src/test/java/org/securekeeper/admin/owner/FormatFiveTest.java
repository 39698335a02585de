package org.securekeeper.admin.owner;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.cluster.TestClusters;

/**
 * The folder of format 4 after a promotion, and the deposit that a replica then keeps. Their
 * secrets guard nothing. Never make them again.
 */
class FormatFiveTest {
  private static final Path FIXTURES = TestClusters.checkout().resolve("tests/src/test/resources");

  @Test
  void keepsItsKeysAndSettingsThroughAChange(@TempDir Path dir) throws IOException {
    OwnerFolder folder = open("owner-format-5", dir);
    OwnerState before = folder.read();

    OwnerState after = folder.update("change", state -> state.trustMeasurement(new byte[32]));

    assertThat(after.promotions()).isEqualTo(1);
    assertThat(after.keyset().epochs()).containsExactly(3, 4, 5);
    assertThat(folder.read().hasEveryKeyOf(before)).isTrue();
    assertThat(new Change(before, folder.read()).lines())
        .containsExactly("+ measurement " + "00".repeat(32));
  }

  @Test
  void itsDepositBringsAFolderOfFormatFourUpToDate(@TempDir Path old, @TempDir Path newest)
      throws IOException {
    OwnerFolder folder = open("owner-format-4", old);

    CatchUp.take(folder, Files.readAllBytes(FIXTURES.resolve("owner-format-5/deposit")));

    assertThat(folder.read().hash()).isEqualTo(open("owner-format-5", newest).read().hash());
  }

  private static OwnerFolder open(String fixture, Path dir) throws IOException {
    Files.copy(FIXTURES.resolve(fixture).resolve("plain.json"), dir.resolve("owner.json"));
    return OwnerFolder.open(dir);
  }
}
