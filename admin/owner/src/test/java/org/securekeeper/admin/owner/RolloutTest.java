package org.securekeeper.admin.owner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.securekeeper.evidence.TcbList;
import org.securekeeper.server.provision.Holding;

class RolloutTest {
  @TempDir Path dir;
  private TestOwner owner;

  @BeforeEach
  void enrolTwoReplicas() throws IOException {
    owner = new TestOwner(dir, "zk1", "zk2");
  }

  @Test
  void nobodyWritesAnEpochUntilEverybodyReadsIt() throws Exception {
    assertThatThrownBy(owner.rollout()::rotate)
        .hasMessageContainingAll("is saved", "--skip zk1,zk2");
    owner.catchUp("zk1");
    assertThatThrownBy(owner.rollout()::rotate).hasMessageContaining("--skip zk2 ");
    assertKeys(1, 1, 2);

    owner.catchUp("zk2");
    assertThatThrownBy(owner.rollout()::rotate).hasMessageContaining("--skip zk1,zk2");
    assertKeys(2, 1, 2);
  }

  @Test
  void returnsOnceTheReplicasHaveBothStages() throws Exception {
    new Rollout(
            owner.folder,
            Duration.ZERO,
            List.of("zk2"),
            step -> {
              owner.progress.add(step);
              assertThatCode(() -> owner.catchUp("zk1")).doesNotThrowAnyException();
            })
        .rotate();
    assertThat(owner.progress)
        .startsWith(
            "Stage 1 of 2: replicas learn to read epoch 2.",
            "Stage 2 of 2: replicas start to write epoch 2.",
            "Every replica but zk2 writes epoch 2.");
    assertThat(ClusterStatus.of(owner.folder).replicas())
        .extracting(ClusterStatus.Replica::writeEpoch)
        .containsExactly(2, null);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"replica", "measurement", "platform", "status", "scheme", "floor", "list"})
  void whateverShutsOutAReplicaBeginsARotationByAnyPath(String what) throws Exception {
    List<String> none = List.of();
    List<String> platform = List.of("0f".repeat(16));
    Trust trust = new Trust(owner.folder);
    trust.add("add", new Trust.Entries(none, platform, none, none, List.of("sasl")));
    trust.set(state -> state.setRequiresTls13(true), 5, TcbList.STANDARD);
    assertKeys(1, 1);

    switch (what) {
      case "replica" -> Enrolments.remove(owner.folder, "zk2");
      case "measurement" ->
          owner.folder.update(
              "edit", state -> state.setTrust(state.trust().withMeasurements(none)));
      case "platform" ->
          trust.remove("remove", new Trust.Entries(none, platform, none, none, none));
      case "status" ->
          trust.remove("remove", new Trust.Entries(none, none, List.of("UpToDate"), none, none));
      case "scheme" ->
          trust.remove("remove", new Trust.Entries(none, none, none, none, List.of("sasl")));
      case "floor" -> trust.set(state -> {}, 99, null);
      default -> trust.set(state -> {}, null, TcbList.EARLY);
    }

    assertKeys(1, 1, 2);
  }

  @Test
  void aMisspeltReplicaChangesNothing() throws IOException {
    assertThatThrownBy(owner.rollout("zk9")::rotate).hasMessageContaining("No replica is called");
    assertKeys(1, 1);
  }

  @Test
  void anEpochThatAReplicaClaimsGetsNoNewSecret() throws Exception {
    Holding ahead = new Holding(1, 0, 0, 1, List.of(1, 2));
    Provisioning.record(owner.folder, owner.request("zk1", ahead, List.of(), new byte[0]));
    atOnce().rotate();
    assertKeys(3, 1, 3);
  }

  @Test
  void aRemovedReplicaNeverHadTheEpochThatIsWrittenNext() throws Exception {
    assertThatThrownBy(owner.rollout()::rotate).hasMessageContaining("is saved");
    Enrolments.remove(owner.folder, "zk2");
    owner.rollout("zk1").rotate();
    assertKeys(3, 1, 2, 3);
  }

  @Test
  void revokingStartsItsOwnEpochOnceAndSparesOtherClients() throws Exception {
    issue("thief", "app");
    assertThatThrownBy(owner.rollout()::rotate).hasMessageContaining("is saved");
    atOnce().revoke("thief");
    atOnce().revoke("thief");
    assertKeys(3, 1, 2, 3);
    assertThat(owner.folder.read().clients().certificates())
        .extracting(Clients.Issued::revoked)
        .containsExactly(true, false);
    assertThatThrownBy(() -> atOnce().revoke("nobody")).hasMessageContaining("No client is called");
  }

  @Test
  void anOutsideCertificateIsRevokedOnlyUnderItsOwnCa() throws Exception {
    Authority corp = Authority.create("corp");
    owner.folder.update(
        "trust",
        state -> {
          state.clients().outside().trust("corp", List.of(corp.certificate()));
          state
              .clients()
              .outside()
              .trust("other", List.of(Authority.create("other").certificate()));
        });
    X509Certificate batch =
        corp.issueClient("batch", Authority.newKeyPair().getPublic(), Instant.now());
    assertThatThrownBy(() -> atOnce().revoke("other", List.of(batch)))
        .hasMessageContaining("did not issue");
    assertKeys(1, 1);
    atOnce().revoke("corp", List.of(batch));
    atOnce().revokeSubjectOf("corp", List.of(batch));
    assertKeys(3, 1, 2, 3);
    assertThat(owner.folder.read().clients().outside().revocations("corp"))
        .containsExactly(
            Revocation.of(corp.certificate(), batch.getSerialNumber()),
            Revocation.ofSubject("CN=batch"));
  }

  @Test
  void aPolicyStartsAnEpochOnlyIfItTakesRightsAway() throws Exception {
    issue("app");
    apply("clients: {app: {read: /a}}", false);
    assertKeys(2, 1, 2);
    apply("clients: {app: {write: /a}}", false);
    assertKeys(2, 1, 2);
    apply("clients: {app: {write: /a/b}}", false);
    assertKeys(3, 1, 2, 3);
    assertThat(owner.progress).contains("+ app: write /a", "- app: write /a");
  }

  @Test
  void aPolicyOpensTheTreeOnlyIfThatIsMeant() throws Exception {
    apply("clients: {}", false);
    assertThatThrownBy(() -> apply("pad: {}", false)).hasMessageContaining("--open-to-all");
    assertThat(owner.folder.read().policy().restricted()).isTrue();
    apply("pad: {}", true);
    assertThat(owner.folder.read().policy().restricted()).isFalse();
  }

  private Rollout atOnce() {
    return owner.rollout("zk1", "zk2");
  }

  private void apply(String yaml, boolean openToAll) throws Exception {
    atOnce().applyPolicy(Files.writeString(dir.resolve("policy"), yaml), openToAll);
  }

  private void issue(String... names) throws IOException {
    for (String name : names) {
      new Issuer(owner.folder, Duration.ofDays(1), true).issue(name, dir.resolve(name), "");
    }
  }

  private void assertKeys(int writeEpoch, Integer... epochs) throws IOException {
    Keyset keys = owner.folder.read().keyset();
    assertThat(keys.epochs()).containsExactly(epochs);
    assertThat(keys.writeEpoch()).isEqualTo(writeEpoch);
  }
}
