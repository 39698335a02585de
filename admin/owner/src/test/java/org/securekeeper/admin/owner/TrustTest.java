package org.securekeeper.admin.owner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.Trust.Entries;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.evidence.TcbList;

class TrustTest {
  private static final List<String> NONE = List.of();
  private static final String PPID = "0f".repeat(16);

  @TempDir Path dir;
  private OwnerFolder folder;
  private Trust trust;

  @BeforeEach
  void init() throws IOException {
    folder = OwnerFolder.init(dir.resolve("owner"), true, null, state -> {});
    trust = new Trust(folder);
  }

  @Test
  void addsAndRemovesEntriesHoweverTheyAreSpelt() throws IOException {
    assertThat(
            trust.add(
                "add", new Entries(NONE, List.of("0x" + "0F".repeat(16), PPID), NONE, NONE, NONE)))
        .containsExactly("+ platform " + PPID);
    trust.add("add", new Entries(NONE, NONE, NONE, NONE, List.of(" SASL")));
    trust.remove("remove", new Entries(NONE, List.of("0f:".repeat(16)), NONE, NONE, NONE));
    assertThat(folder.read().trust().platforms()).isEmpty();
    assertThat(folder.read().authSchemes()).containsExactly("sasl");
  }

  @Test
  void oneBadEntryChangesNothing() throws IOException {
    assertRefused(
        "always works",
        () -> trust.add("add", new Entries(NONE, List.of(PPID), NONE, NONE, List.of("Digest"))));
    assertRefused(
        "not a TCB status",
        () -> trust.add("add", new Entries(NONE, NONE, List.of("Revoked"), NONE, NONE)));
    assertRefused(
        "not on the list",
        () -> trust.remove("remove", new Entries(NONE, List.of(PPID), NONE, NONE, NONE)));
    assertRefused("negative", () -> trust.set(state -> {}, -1, null));
    assertRefused("neither a folder", () -> Trust.collateral(dir.resolve("missing").toString()));
  }

  @Test
  void warnsOnlyOfWhatThisBuildDoesNotAnswer() {
    assertThat(
            Trust.risks(
                new Entries(
                    NONE,
                    NONE,
                    List.of("swhardeningneeded"),
                    List.of("intel-sa-00615", "INTEL-SA-00657"),
                    NONE)))
        .isEmpty();
    assertThat(Trust.risks(new Entries(NONE, NONE, NONE, List.of("intel-sa-00334"), NONE)))
        .singleElement()
        .asString()
        .contains("NOT safe under INTEL-SA-00334", "read the enclave's keys");
    assertThat(Trust.risks(new Entries(NONE, NONE, List.of("OutOfDate"), NONE, NONE))).hasSize(1);
  }

  @Test
  void aNewClusterHasTheEarlyListAndAFloorAndStatusNamesWeakerChoices() throws IOException {
    assertThat(ClusterStatus.of(folder).collateral())
        .isEqualTo(new CollateralStatus(null, "early", Floor.SHIPPED, null));
    assertThat(ClusterStatus.of(folder).unsafe()).singleElement().asString().contains("passphrase");

    trust.set(state -> state.setPolicy(Policy.NONE), 0, TcbList.STANDARD);
    trust.add("add", new Entries(NONE, List.of(PPID), NONE, NONE, NONE));

    assertThat(String.join("\n", ClusterStatus.of(OwnerFolder.open(folder.path())).unsafe()))
        .contains("policy apply", "keys passphrase", "--tcb-list early", "--min-tcb-evaluation");
  }

  @Test
  void theFloorRisesToWhatEveryReplicaHasPassedAtAndRotates() throws IOException {
    for (String name : List.of("zk1", "zk2")) {
      Enrolments.add(folder, name, List.of(name), null, dir.resolve(name));
    }
    assertThat(floorAfter("zk1", 30)).isEqualTo(Floor.SHIPPED);
    assertThat(floorAfter("zk2", 25)).isEqualTo(25);
    assertThat(folder.read().keyset().epochs()).containsExactly(1, 2);

    trust.set(state -> {}, 0, null);
    assertThat(floorAfter("zk2", 30)).as("the owner wants none").isZero();
  }

  private int floorAfter(String replica, long evaluation) throws IOException {
    var attested = new Sightings.Attested("sgx", "", "UpToDate", evaluation, null, null);
    folder.sightings().put(replica, Sightings.Sighting.NONE.granted(attested));
    Floor.raise(folder, folder.read());
    return folder.read().trust().minTcbEvaluation();
  }

  @Test
  void raisingTheFloorGivesUpTheKeyEpochOfAnUnfinishedRotation() throws IOException {
    folder.update("rotate", state -> state.setKeyset(state.keyset().reading(2)));
    trust.set(state -> {}, 99, null);
    assertThat(folder.read().keyset().newestEpoch()).isEqualTo(3);
    trust.set(state -> {}, 18, null);
    assertThat(folder.read().keyset().newestEpoch()).isEqualTo(3);
  }

  private void assertRefused(String words, ThrowingCallable call) throws IOException {
    byte[] before = Files.readAllBytes(folder.stateFile());
    assertThatExceptionOfType(CommandException.class).isThrownBy(call).withMessageContaining(words);
    assertThat(folder.stateFile()).hasBinaryContent(before);
  }
}
