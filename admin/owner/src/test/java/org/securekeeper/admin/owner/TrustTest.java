package org.securekeeper.admin.owner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.securekeeper.admin.owner.TrustList.ADVISORIES;
import static org.securekeeper.admin.owner.TrustList.AUTH_SCHEMES;
import static org.securekeeper.admin.owner.TrustList.PLATFORMS;
import static org.securekeeper.admin.owner.TrustList.TCB_STATUSES;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.CommandException;
import org.securekeeper.evidence.TcbList;

class TrustTest {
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
    assertThat(trust.add("add", Map.of(PLATFORMS, List.of("0x" + "0F".repeat(16), PPID))))
        .containsExactly("Platform " + PPID + " is accepted.");
    trust.add("add", Map.of(AUTH_SCHEMES, List.of(" SASL")));
    trust.remove("remove", Map.of(PLATFORMS, List.of("0f:".repeat(16))));
    assertThat(folder.read().trust().platforms()).isEmpty();
    assertThat(folder.read().authSchemes()).containsExactly("sasl");
  }

  @Test
  void oneBadEntryChangesNothing() throws IOException {
    assertRefused(
        "always works",
        () -> trust.add("add", Map.of(PLATFORMS, List.of(PPID), AUTH_SCHEMES, List.of("Digest"))));
    assertRefused(
        "not a TCB status", () -> trust.add("add", Map.of(TCB_STATUSES, List.of("Revoked"))));
    assertRefused(
        "not on the list", () -> trust.remove("remove", Map.of(PLATFORMS, List.of(PPID))));
    assertRefused("negative", () -> trust.set(state -> {}, -1, null));
    assertRefused("neither a folder", () -> Trust.collateral(dir.resolve("missing").toString()));
  }

  @Test
  void warnsOnlyOfWhatThisBuildDoesNotAnswer() {
    assertThat(
            Trust.risks(
                Map.of(
                    TCB_STATUSES, List.of("swhardeningneeded"),
                    ADVISORIES, List.of("intel-sa-00615", "INTEL-SA-00657"))))
        .isEmpty();
    assertThat(Trust.risks(Map.of(ADVISORIES, List.of("intel-sa-00334"))))
        .singleElement()
        .asString()
        .contains("NOT safe under INTEL-SA-00334", "read the enclave's keys");
    assertThat(Trust.risks(Map.of(TCB_STATUSES, List.of("OutOfDate")))).hasSize(1);
  }

  @Test
  void theFloorAndTheListOutlastOtherChanges() throws IOException {
    assertThat(ClusterStatus.of(folder).collateral())
        .isEqualTo(new CollateralStatus(null, "standard", 0, null));
    trust.set(state -> {}, null, TcbList.EARLY);
    assertThat(ClusterStatus.of(folder).collateral().warnings()).hasSize(1);
    trust.set(state -> {}, 19, null);
    trust.add("add", Map.of(PLATFORMS, List.of(PPID)));
    CollateralStatus status = ClusterStatus.of(OwnerFolder.open(folder.path())).collateral();
    assertThat(status).isEqualTo(new CollateralStatus(null, "early", 19, null));
    assertThat(status.warnings()).isEmpty();
  }

  @Test
  void raisingTheFloorGivesUpTheKeyEpochOfAnUnfinishedRotation() throws IOException {
    folder.update("rotate", state -> state.setKeyset(state.keyset().reading(2)));
    trust.set(state -> {}, 19, null);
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
