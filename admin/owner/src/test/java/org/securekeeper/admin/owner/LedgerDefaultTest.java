package org.securekeeper.admin.owner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.owner.LedgerSetting.Mode;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.server.provision.Protocol;

/** The ledger is on unless the owner says otherwise, also in a folder from before that was so. */
class LedgerDefaultTest {
  @TempDir Path dir;
  private TestOwner owner;

  @BeforeEach
  void neverChoose() throws IOException {
    owner = new TestOwner(dir, "zk1", "zk2");
    owner.folder.update("as it was", state -> state.setLedger(LedgerSetting.NEVER_ON));
    owner.catchUp("zk1");
  }

  @Test
  void aNewFolderHasItUnlessItsSetupDeclines() throws IOException {
    OwnerFolder plain = OwnerFolder.init(dir.resolve("a"), false, null, state -> {});
    OwnerFolder declined =
        OwnerFolder.init(dir.resolve("b"), false, null, OwnerState::disableLedger);

    assertThat(plain.read().ledger().mode()).isEqualTo(Mode.ENABLING);
    assertThat(declined.read().ledger().mode()).isEqualTo(Mode.OFF);
    assertThat(LedgerDefault.concern(declined, declined.read())).isEmpty();
  }

  @Test
  void anOldFolderGetsItOnceEveryReplicaIsUpgradedAndServes() throws IOException {
    assertWaitsBecause("zk2 does not serve");
    owner.version = Protocol.VERSION - 1;
    owner.catchUp("zk2");
    assertWaitsBecause("zk2 is not upgraded");

    owner.version = Protocol.VERSION;
    owner.catchUp("zk2");

    assertThat(tend()).isEqualTo(Mode.ENABLING);
    assertThat(ClusterStatus.of(owner.folder).concerns())
        .noneMatch(it -> it.contains("ledger is off"));
  }

  @Test
  void coverNeedsIt() throws IOException {
    Policy covered = new Policy(false, List.of(), Map.of("/s", 1024), List.of(), Map.of("/s", 4));
    assertThatThrownBy(() -> owner.folder.update("cover", state -> state.setPolicy(covered)))
        .hasMessageContaining("cover needs the ledger");

    owner.folder.update("enable", OwnerState::enableLedger);
    owner.folder.update("cover", state -> state.setPolicy(covered));

    assertThatThrownBy(() -> owner.folder.update("disable", OwnerState::disableLedger))
        .hasMessageContaining("cover needs the ledger");
    assertThat(owner.folder.read().ledger().mode()).isEqualTo(Mode.ENABLING);
  }

  @Test
  void anObstacleFailsTheCheckUntilTheOwnerChooses() throws Exception {
    owner.ledgerObstacle = "the tree is too large";
    owner.catchUp("zk2");
    assertWaitsBecause("zk2 says that the tree is too large");
    assertThatThrownBy(() -> owner.rollout("zk1", "zk2").enableLedger())
        .hasMessageContaining("the tree is too large");

    owner.rollout("zk1", "zk2").disableLedger();
    owner.ledgerObstacle = "";
    owner.catchUp("zk1");
    owner.catchUp("zk2");

    assertThat(tend()).isEqualTo(Mode.OFF);
    assertThat(ClusterStatus.of(owner.folder).concerns())
        .noneMatch(it -> it.contains("ledger is off"));
  }

  private void assertWaitsBecause(String reason) throws IOException {
    assertThat(tend()).isEqualTo(Mode.OFF);
    assertThat(ClusterStatus.of(owner.folder).concerns()).anyMatch(it -> it.contains(reason));
  }

  private Mode tend() throws IOException {
    LedgerDefault.turnOnIfReady(owner.folder, owner.folder.read());
    return owner.folder.read().ledger().mode();
  }
}
