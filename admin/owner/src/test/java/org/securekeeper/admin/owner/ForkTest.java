package org.securekeeper.admin.owner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.evidence.TestEnclave;
import org.securekeeper.server.provision.Answer;
import org.securekeeper.server.provision.Holding;

class ForkTest {
  @TempDir Path dir;
  private TestOwner owner;
  private OwnerFolder folder;
  private byte[] backup;
  private int changes;

  @BeforeEach
  void backUp() throws Exception {
    owner = new TestOwner(dir, "zk1", "zk2");
    folder = owner.folder;
    new Issuer(folder, Duration.ofDays(1), false).issue("app", dir.resolve("app"), "");
    backup = folder.content();
  }

  @Test
  void anOldStateFileProvisionsNobodyHoweverManyChangesFollow() throws Exception {
    owner.rollout("zk1", "zk2").revoke("app");
    byte[] newest = folder.content();
    Files.write(folder.stateFile(), backup);
    for (int i = 0; i < 6; i++) {
      assertRefused("zk1");
      change();
    }
    assertThat(fork().report()).anyMatch(line -> line.endsWith(": client revoke app"));

    Files.write(folder.stateFile(), newest);
    assertThat(fork().losesKeys()).as("the six changes are a history too").isFalse();
    fork().overrule(false);
    assertThat(provision("zk1").grant()).isNotEmpty();
  }

  @Test
  void restoringTheNewestStateFileEndsIt() throws Exception {
    change();
    byte[] newest = folder.content();
    Files.write(folder.stateFile(), backup);
    assertRefused("zk1");
    Files.write(folder.stateFile(), newest);
    assertThat(provision("zk1").grant()).isNotEmpty();
  }

  @Test
  void oneReplicasReceiptStopsAStandbyWithAnOldFolderForAll() throws Exception {
    change();
    byte[] receipt = provision("zk1").receipt();
    owner.restoreWhole(backup);
    assertThat(Fork.of(folder)).isEmpty();

    show("zk1", receipt);

    assertRefused("zk2");
    assertThat(folder.logFile()).content().containsOnlyOnce("\"event\":\"fork\"");
    assertThatThrownBy(() -> owner.rollout().rotate())
        .hasMessageContainingAll("is saved", "history check");
  }

  @Test
  void twoOwnersWithTheSameSerialAreToldApartAndOneOverrulesTheOther() throws Exception {
    change();
    byte[] first = folder.content();
    Answer ofFirst = provision("zk1");
    owner.restoreWhole(backup);
    change();
    assertThat(folder.read().serial()).isEqualTo(ofFirst.serial());
    show("zk1", ofFirst.receipt());
    assertRefused("zk2");

    fork().overrule(false);
    show("zk1", ofFirst.receipt());
    Answer ofSecond = provision("zk2");
    assertThat(ofSecond.serial()).isGreaterThan(ofFirst.serial());

    owner.restoreWhole(first);
    show("zk2", ofSecond.receipt());
    assertRefused("zk1");
  }

  @Test
  void keysAreGivenUpOnlyOnPurposeEvenIfBothHistoriesHaveThatEpoch() throws Exception {
    owner.rollout("zk1", "zk2").rotate();
    byte[] receipt = provision("zk1").receipt();
    owner.restoreWhole(backup);
    owner.rollout("zk1", "zk2").rotate();
    show("zk1", receipt);

    assertThatThrownBy(() -> fork().overrule(false)).hasMessageContaining("--lose-keys");
    assertRefused("zk2");
    fork().overrule(true);
    assertThat(Fork.of(folder)).isEmpty();
  }

  @Test
  void aBackupFromBeforeTheOwnersKeyWasReplacedStillKnowsAReceipt() throws Exception {
    Replacement.OWNER_KEY.begin(owner.rollout("zk1", "zk2"));
    Replacement.OWNER_KEY.finish(folder, owner.rollout("zk1", "zk2"), true);
    byte[] receipt = Receipt.of(folder.read(), History.of(folder.read())).encode();
    owner.restoreWhole(backup);
    show("zk1", receipt);
    assertRefused("zk2");
  }

  @Test
  void anOldFolderOverwritesNoStandbyAndAForkedOneMakesNone() throws Exception {
    change();
    Path standby = dir.resolve("standby");
    Standby.copy(folder, standby);
    byte[] newest = folder.content();
    Files.write(folder.stateFile(), backup);
    assertThatThrownBy(() -> Standby.copy(folder, dir.resolve("new")))
        .hasMessageContaining("Nothing was copied");
    owner.restoreWhole(backup);
    assertThatThrownBy(() -> Standby.copy(folder, standby)).hasMessageContaining("the only copy");
    assertThat(standby.resolve("owner.json")).hasBinaryContent(newest);
  }

  @Test
  void overrulesNothingThatWasNotShown() throws Exception {
    change();
    Files.write(folder.stateFile(), backup);
    Fork shown = fork();
    change();
    assertThatThrownBy(() -> shown.overrule(false)).hasMessageContaining("meanwhile");
  }

  @Test
  void noHostCanInventAForkOrMakeOneOfAnOldReceipt() throws Exception {
    byte[] old = provision("zk1").receipt();
    change();
    show("zk1", old);
    for (int i = 0; i < old.length; i++) {
      byte[] altered = old.clone();
      altered[i] ^= 0x40;
      show("zk1", altered);
    }
    show("zk1", new byte[] {1, 2, 3});
    TestOwner stranger = new TestOwner(Files.createDirectory(dir.resolve("other")), "a", "b", "c");
    OwnerState foreign = stranger.folder.read();
    show("zk1", Receipt.of(foreign, History.of(foreign)).encode());

    assertThat(provision("zk2").grant()).isNotEmpty();
  }

  private void change() throws IOException {
    Duration lifetime = Duration.ofHours(++changes);
    folder.update("change", state -> state.setCertificateLifetime(lifetime));
  }

  private Fork fork() throws IOException {
    return Fork.of(folder).orElseThrow();
  }

  private void show(String replica, byte[] receipt) throws IOException {
    owner.receipt = receipt;
    Provisioning.record(folder, owner.request(replica, Holding.NOTHING, List.of(), new byte[0]));
    owner.receipt = new byte[0];
  }

  /** For a replica that has lost its sealed file and its receipt. */
  private Answer provision(String replica) throws Exception {
    TestEnclave enclave = owner.enclave(replica);
    enclave.nonce = folder.sightings().nonce(replica);
    Path answer = dir.resolve(replica + ".answer");
    Provisioning.answer(
        folder, owner.request(replica, Holding.NOTHING, List.of(), enclave), answer);
    return Answer.decode(ByteBuffer.wrap(Files.readAllBytes(answer)));
  }

  private void assertRefused(String replica) {
    assertThatThrownBy(() -> provision(replica))
        .hasMessageContainingAll("that the owner's folder lacks", "history check");
  }
}
