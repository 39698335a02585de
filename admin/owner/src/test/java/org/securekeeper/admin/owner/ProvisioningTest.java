package org.securekeeper.admin.owner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.CommandException;
import org.securekeeper.base.FieldReader;
import org.securekeeper.evidence.TestEnclave;
import org.securekeeper.server.provision.Answer;
import org.securekeeper.server.provision.Holding;
import org.securekeeper.server.provision.Protocol;

class ProvisioningTest {
  @TempDir Path dir;
  private TestOwner owner;
  private TestEnclave enclave;
  private Path answer;

  @BeforeEach
  void enrol() throws Exception {
    owner = new TestOwner(dir, "zk1");
    enclave = owner.enclave("zk1");
    answer = dir.resolve("answer");
  }

  @Test
  void grantsOnceForEachChallengeAndLogsIt() throws Exception {
    assertThat(provision(Holding.NOTHING)).isEqualTo(new Provisioning.Outcome("zk1", 0, 2));
    Answer first = written();
    assertThat(first.grant()).isNotEmpty();
    assertThat(owner.folder.logFile()).content().contains("\"granted\"", "has no bundle");
    assertThat(ClusterStatus.of(owner.folder).replicas().get(0).measurement())
        .isEqualTo(TestEnclave.MEASUREMENT);

    assertThatThrownBy(() -> provision(Holding.NOTHING)).hasMessageContaining("has the challenge");
    assertThat(written().grant())
        .as("a grant that is still to be delivered")
        .isEqualTo(first.grant());
    enclave.nonce = first.nonce();
    provision(Holding.NOTHING);
    assertThat(written().grant()).isNotEmpty().isNotEqualTo(first.grant());
  }

  @Test
  void anUntrustedEnclavePassesWithTheSameRequestOnceItIsTrusted() throws Exception {
    enclave.measurement = "ab".repeat(32);
    assertRefused(Holding.NOTHING, "ab".repeat(32), "the same request will do");
    assertThat(ClusterStatus.of(owner.folder).replicas().get(0).problem()).startsWith("refused: ");
    owner.folder.update(
        "trust", state -> state.trustMeasurement(HexFormat.of().parseHex(enclave.measurement)));
    provision(Holding.NOTHING);
    assertThat(written().grant()).isNotEmpty();
  }

  @Test
  void anotherVersionIsToldWhoMustUpgradeAndIsLoggedOnce() throws Exception {
    owner.version = 1;
    for (int i = 0; i < 3; i++) {
      assertThat(report(owner.newest()).refusal()).endsWith("upgrade SecureKeeper on this replica");
    }
    assertThat(owner.folder.logFile()).content().containsOnlyOnce("upgrade SecureKeeper");
    assertThat(ClusterStatus.of(owner.folder).concerns())
        .anyMatch(line -> line.matches("zk1: .*upgrade SecureKeeper on this replica."));
    assertRefused(Holding.NOTHING, "upgrade SecureKeeper on this replica");

    owner.version = Protocol.VERSION + 1;
    assertRefused(Holding.NOTHING, "upgrade SecureKeeper on the owner's machine");
  }

  @Test
  void aBundleLeavesOnlyUnderTheHybridKey() throws Exception {
    Path withheld = owner.request("zk1", Holding.NOTHING, List.of(), enclave.withoutHybridKey());
    assertThatThrownBy(() -> Provisioning.answer(owner.folder, withheld, answer))
        .hasMessageContaining("no hybrid key");

    provision(Holding.NOTHING);
    assertThat(encapsulatedKey()).hasSize(1120);
  }

  private byte[] encapsulatedKey() throws Exception {
    FieldReader grant = new FieldReader(written().grant());
    grant.bytes();
    return grant.bytes();
  }

  @Test
  void refusesAnEnclaveOfAnotherOwner() {
    enclave.ownerKey = new byte[32];
    assertRefused(Holding.NOTHING, "is refused", "owner");
  }

  @Test
  void anOldBackupProvisionsNoReplicaThatIsAheadOfIt() {
    assertRefused(new Holding(3, 0, 0, 1, List.of(1)), "may be an old backup");
    assertRefused(new Holding(2, 0, 0, 1, List.of(1, 2)), "may be an old backup");
  }

  @Test
  void aRemovedReplicasCredentialStaysVoid() throws IOException {
    Enrolments.remove(owner.folder, "zk1");
    assertRefused(Holding.NOTHING, Admission.REFUSAL);
    assertThat(Enrolments.add(owner.folder, "zk1", List.of("zk1"), null, dir.resolve("new")))
        .isTrue();
    assertRefused(Holding.NOTHING, Admission.REFUSAL);
    assertThat(owner.folder.logFile())
        .content()
        .contains("not on the roster", "credential is wrong");
  }

  @Test
  void challengesAReplicaOnlyIfItsBundleIsBehindOrDue() throws Exception {
    assertThat(report(owner.newest()).nonce()).as("never attested").isNotEmpty();
    provision(Holding.NOTHING);
    Holding held = owner.newest();
    assertThat(report(held).nonce()).isEmpty();
    Holding due =
        new Holding(held.serial(), held.issued() - 7200, held.notAfter(), 1, held.epochs());
    assertThat(report(due).nonce()).isNotEmpty();
    owner.folder.update("change", state -> state.setCertificateLifetime(Duration.ofDays(1)));
    assertThat(report(held).nonce()).isNotEmpty();
  }

  @Test
  void callsAnUnknownEpochDamageOnlyAgainstTheNewestBundle() throws Exception {
    provision(Holding.NOTHING);
    assertThat(report(Holding.NOTHING, 1, 7).dismissed()).doesNotContain(7);
    assertThat(report(owner.newest(), 1, 7).dismissed()).contains(7).doesNotContain(1);
  }

  @Test
  void replacesNoFileButItsOwnKind() throws IOException {
    Files.writeString(answer, "notes");
    assertThatThrownBy(() -> provision(Holding.NOTHING))
        .hasMessageContaining("holds something else");
    assertThatThrownBy(
            () -> Enrolments.add(owner.folder, "zk2", List.of("zk2"), null, dir.resolve("zk1")))
        .hasMessageContaining("holds something else");
    assertThat(answer).hasContent("notes");
    assertThat(Enrolments.add(owner.folder, "zk1", List.of("moved"), null, dir.resolve("zk1")))
        .isFalse();
  }

  private Provisioning.Outcome provision(Holding held) throws Exception {
    return Provisioning.answer(
        owner.folder, owner.request("zk1", held, List.of(), enclave), answer);
  }

  private Answer report(Holding held, Integer... unknownEpochs) throws IOException {
    byte[] request =
        Files.readAllBytes(owner.request("zk1", held, List.of(unknownEpochs), new byte[0]));
    return new Attester(owner.folder, Clock.systemUTC())
        .report(new Admission(owner.folder).admit(request, "test").orElseThrow());
  }

  private Answer written() throws IOException {
    return Answer.decode(ByteBuffer.wrap(Files.readAllBytes(answer)));
  }

  private void assertRefused(Holding held, String... words) {
    assertThatThrownBy(() -> provision(held))
        .isInstanceOf(CommandException.class)
        .hasMessageContainingAll(words);
    assertThat(answer).doesNotExist();
  }
}
