package org.securekeeper.owner;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.securekeeper.admin.owner.ClusterStatus;
import org.securekeeper.admin.owner.Fork;
import org.securekeeper.admin.owner.LedgerStatus;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.cluster.TestClusters;

/** The folder of {@link FormatTwoTest}, with the ledger on. Never make it again. */
class FormatThreeTest {
  private static final Path FIXTURES =
      TestClusters.checkout().resolve("tests/src/test/resources/owner-format-3");

  @ParameterizedTest
  @ValueSource(strings = {"plain.json", "encrypted.json"})
  void keepsItsFoundingThroughAChange(String name, @TempDir Path dir) throws IOException {
    Path file = Files.copy(FIXTURES.resolve(name), dir.resolve("owner.json"));

    OwnerFolder.open(dir, () -> "fixture").changePassphrase(null);

    LedgerStatus ledger = ClusterStatus.of(OwnerFolder.open(dir)).ledger();
    assertThat(ledger.mode()).isEqualTo("on");
    assertThat(ledger.generation()).isEqualTo(7);
    assertThat(ledger.standingOrder()).isTrue();
    assertThat(file).content().contains("\"format\": 5");
    assertThat(Fork.of(OwnerFolder.open(dir))).isEmpty();
    assertThat(foundingIn(file)).isEqualTo(foundingIn(FIXTURES.resolve("plain.json")));
  }

  private static JsonElement foundingIn(Path file) throws IOException {
    return JsonParser.parseString(Files.readString(file))
        .getAsJsonObject()
        .getAsJsonObject("state")
        .getAsJsonObject("ledger")
        .get("founding");
  }
}
