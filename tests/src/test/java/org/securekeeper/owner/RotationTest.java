package org.securekeeper.owner;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.owner.AttestationService;
import org.securekeeper.admin.owner.Keyset;
import org.securekeeper.admin.owner.OwnerState;

/** The order of a rotation's steps. One replica of the two is down throughout. */
class RotationTest {
  @TempDir Path dir;

  private Owner owner;

  @BeforeEach
  void init() {
    owner = Owner.init(dir.resolve("owner"));
    owner.enrol("up");
    owner.enrol("down");
  }

  @Test
  void nobodyWritesAnEpochUntilAllCanReadIt() throws IOException {
    try (AttestationService unused = owner.serve();
        BareReplica up = new BareReplica(owner.enrol("up"), dir.resolve("state"))) {
      owner.run("keys rotate --timeout 0").failed();
      up.awaitNewest(owner);
      Owner.await()
          .untilAsserted(
              () ->
                  assertThat(owner.run("keys rotate --timeout 0").failed().err())
                      .contains("yet: down."));
      assertThat(up.bundle().epochs()).containsExactly(1, 2);
      assertThat(up.bundle().writeEpoch()).isEqualTo(1);
      assertThat(owner.run("status").out()).contains("finishes the rotation");

      assertThat(owner.run("keys rotate --skip down").succeeded().out())
          .contains("Every replica but down writes epoch 2.");
      assertThat(up.bundle().epochs()).containsExactly(1, 2);
      assertThat(up.bundle().writeEpoch()).isEqualTo(2);
    }
  }

  @Test
  void aRevocationBringsItsOwnEpochInTheSameBundle() throws IOException {
    owner.run("client issue --name thief --out", dir.resolve("thief")).succeeded();
    owner.run("keys rotate --timeout 0").failed();
    assertKeys(1, List.of(1, 2));
    long before = owner.state().serial();

    // Epoch 2 is in bundles that accept the thief, so it will not do.
    owner.run("client revoke --name thief --timeout 0").failed();
    OwnerState revoked = owner.state();
    assertThat(revoked.serial()).isEqualTo(before + 1);
    assertThat(owner.run("client list").out()).contains("revoked");
    assertThat(revoked.keyset().epochs()).containsExactly(1, 2, 3);

    owner.run("client revoke --name thief --skip up,down").succeeded();
    assertKeys(3, List.of(1, 2, 3));
    owner.run("client revoke --name thief --skip up,down").succeeded();
    assertKeys(3, List.of(1, 2, 3));
  }

  @Test
  void removingAReplicaRotatesToAnEpochThatItNeverHeld() throws IOException {
    owner.run("keys rotate --timeout 0").failed();
    owner.run("replica remove --name down --skip up").succeeded();
    assertKeys(3, List.of(1, 2, 3));
  }

  @Test
  void aMistypedNameChangesNothing() throws IOException {
    long before = owner.state().serial();
    assertThat(owner.run("keys rotate --skip dwon").failed().err()).contains("dwon", "[down, up]");
    assertThat(owner.run("client revoke --name nobody").failed().err()).contains("client list");
    assertThat(owner.state().serial()).isEqualTo(before);
  }

  private void assertKeys(int writeEpoch, List<Integer> epochs) throws IOException {
    Keyset keys = owner.state().keyset();
    assertThat(keys.writeEpoch()).isEqualTo(writeEpoch);
    assertThat(keys.epochs()).isEqualTo(epochs);
  }
}
