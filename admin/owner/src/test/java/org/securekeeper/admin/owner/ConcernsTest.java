package org.securekeeper.admin.owner;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.owner.Sightings.Attested;

class ConcernsTest {
  @TempDir Path dir;
  private TestOwner owner;
  private ServiceLock service;

  @BeforeEach
  void beWell() throws IOException {
    owner = new TestOwner(dir, "zk1", "zk2");
    service = ServiceLock.take(owner.folder);
    owner.folder.update("set", state -> state.setCertificateLifetime(Duration.ofDays(1)));
    catchUp();
    assertThat(concerns()).isEmpty();
  }

  @AfterEach
  void stop() {
    service.close();
  }

  @Test
  void aServiceThatHasJustEnded() throws IOException {
    service.close();
    assertThat(concerns()).singleElement().asString().startsWith("No attestation service runs");
    assertThat(ClusterStatus.of(owner.folder).replicas()).allMatch(it -> it.mode() == null);
    service = ServiceLock.take(owner.folder);
    assertThat(ClusterStatus.of(owner.folder).replicas())
        .allMatch(it -> "follower".equals(it.mode()));
  }

  @Test
  void aClientWhoseNewestCertificateHasEndedUntilItIsRetired() throws Exception {
    owner.folder.update(
        "old",
        state ->
            state
                .clients()
                .issue("app", Authority.newKeyPair().getPublic(), Instant.now().minusSeconds(60)));
    catchUp();
    assertThat(concerns()).singleElement().asString().contains("client app ended", "client revoke");

    owner.rollout("zk1", "zk2").revoke("app");
    catchUp();
    assertThat(concerns()).isEmpty();
  }

  @Test
  void aReplicaThatIsBehind() throws IOException {
    owner.folder.update("set", state -> state.setRequiresTls13(true));
    owner.catchUp("zk1");
    assertThat(concerns()).singleElement().asString().startsWith("zk2 lacks bundle");
  }

  @Test
  void replicasThatReportButHaveNoQuorum() throws IOException {
    owner.idle = true;
    owner.catchUp("zk1");
    assertThat(concerns()).containsExactly("zk1 serves no client. Ask it 'srvr'.");
    owner.catchUp("zk2");
    assertThat(concerns()).last().asString().startsWith("No replica reports a quorum");
  }

  @Test
  void replicasThatFallSilent() throws IOException {
    assertThat(Concerns.of(owner.folder, owner.folder.read(), Instant.now().plusSeconds(90)))
        .hasSize(3)
        .anyMatch(it -> it.startsWith("zk2 does not report"));
  }

  @Test
  void aCertificatePastHalfOfItsLifetime() throws IOException {
    owner.folder.update("set", state -> state.setCertificateLifetime(Duration.ofDays(3)));
    catchUp();
    assertThat(concerns()).hasSize(2).allMatch(it -> it.startsWith("The certificate of zk"));
  }

  @Test
  void collateralNearItsEnd() throws IOException {
    Sightings sightings = owner.folder.sightings();
    for (int days : List.of(2, 4)) {
      long end = Instant.now().plus(Duration.ofDays(days)).getEpochSecond();
      String name = days == 2 ? "zk1" : "zk2";
      sightings.put(name, sightings.of(name).granted(new Attested("sgx", "", "", 1L, end, "")));
    }
    assertThat(concerns()).singleElement().asString().startsWith("The collateral of zk1 ends");
  }

  @Test
  void aClientNearItsEndUntilItIsRenewed() throws IOException {
    new Issuer(owner.folder, Duration.ofDays(13), true).issue("app", dir.resolve("app"), "");
    catchUp();
    assertThat(concerns()).singleElement().asString().contains("client app", "client issue");
    new Issuer(owner.folder, Duration.ofDays(15), true).issue("app", dir.resolve("app"), "");
    catchUp();
    assertThat(concerns()).isEmpty();
  }

  private void catchUp() throws IOException {
    owner.catchUp("zk1");
    owner.catchUp("zk2");
  }

  private List<String> concerns() throws IOException {
    return ClusterStatus.of(owner.folder).concerns();
  }
}
