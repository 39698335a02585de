package org.securekeeper.owner;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.securekeeper.admin.owner.ClusterStatus;
import org.securekeeper.admin.owner.LedgerStatus;
import org.securekeeper.admin.owner.OwnerFolder;

/** What {@code init} lets an owner choose about the ledger. */
class LedgerOptionsTest {
  private static final String INIT = "init --insecure-no-passphrase ";

  @TempDir Path dir;

  @ParameterizedTest
  @CsvSource({
    "--insecure-allow-software, enabling, ask",
    "--insecure-no-ledger, off, ask",
    "--after-crash Trust-Hosts, enabling, trust-hosts",
    "--ledger --after-crash witness, enabling, witness"
  })
  void theChoiceIsSaved(String options, String mode, String afterCrash) throws IOException {
    new Owner(dir.resolve("owner")).run(INIT + options).succeeded();

    LedgerStatus ledger = ClusterStatus.of(OwnerFolder.open(dir.resolve("owner"))).ledger();
    assertThat(ledger.mode()).isEqualTo(mode);
    assertThat(ledger.afterCrash()).isEqualTo(afterCrash);
  }

  @ParameterizedTest
  @CsvSource({"--after-crash pray, is no choice", "--ledger --insecure-no-ledger, contradicts"})
  void aBadChoiceMakesNoFolder(String options, String cause) {
    assertThat(new Owner(dir.resolve("owner")).run(INIT + options).failed().err()).contains(cause);
    assertThat(OwnerFolder.exists(dir.resolve("owner"))).isFalse();
  }
}
