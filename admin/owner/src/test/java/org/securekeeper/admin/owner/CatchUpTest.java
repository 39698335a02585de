package org.securekeeper.admin.owner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.server.provision.Answer;
import org.securekeeper.server.provision.Custody;
import org.securekeeper.server.provision.Holding;

/** Copies of the folder, which hear of the first one only through what a replica keeps. */
class CatchUpTest {
  @TempDir Path dir;
  private TestOwner owner;
  private OwnerFolder first;
  private Duration ahead = Duration.ZERO;

  @BeforeEach
  void enrol() throws IOException {
    owner = new TestOwner(dir, "zk1");
    first = owner.folder;
    new Issuer(first, Duration.ofDays(1), false).issue("app", dir.resolve("app"), "");
  }

  @Test
  void aCopyCatchesUpInPiecesAndKeepsItsOwnPassphrase() throws Exception {
    OwnerFolder plain = copy("copy");
    plain.changePassphrase("its own");
    OwnerFolder copy = OwnerFolder.open(plain.path(), () -> "its own");
    growPastThreePieces();
    owner.rollout("zk1").revoke("app");

    report(first);
    assertThat(owner.deposit.length).isGreaterThan(3 * Custody.PIECE_BYTES);
    assertThat(new String(owner.deposit, StandardCharsets.ISO_8859_1))
        .doesNotContain("audited", "ownerSeed");
    assertThat(report(copy).isRefusal()).isFalse();

    assertThat(copy.read().hash()).isEqualTo(first.read().hash());
    assertThat(Fork.of(copy)).isEmpty();
    assertThat(copy.stateFile()).content().contains("encrypted").doesNotContain("ownerSeed");
  }

  @Test
  void aCopyCatchesUpFromAReplicaThatItHasNeverHeardOf() throws Exception {
    OwnerFolder copy = copy("copy");
    Enrolments.remove(first, "zk1");
    Enrolments.add(first, "zk1", List.of("zk1"), null, dir.resolve("zk1"));

    report(first);

    assertThat(report(copy).isRefusal()).isFalse();
  }

  @Test
  void oneHostCannotSpoilTheUploadOfAnother() throws Exception {
    OwnerFolder copy = copy("copy");
    owner.rollout("zk1").rotate();
    report(first);
    Admission service = new Admission(copy);
    byte[] honest =
        Files.readAllBytes(owner.request("zk1", Holding.NOTHING, List.of(), new byte[0]));
    owner.deposit[40] ^= 1;
    byte[] forged =
        Files.readAllBytes(owner.request("zk1", Holding.NOTHING, List.of(), new byte[0]));
    forged[forged.length - 1] ^= 1; // It has the other's name, and not its credential.

    service.wanted(forged);
    assertThat(copy.read().hash()).isNotEqualTo(first.read().hash());
    service.wanted(honest);

    assertThat(copy.read().hash()).isEqualTo(first.read().hash());
  }

  @Test
  void madeUpCredentialsCannotCrowdOutAnEnrolledReplicasUpload() throws Exception {
    OwnerFolder copy = copy("copy");
    growPastThreePieces();
    report(first);
    Admission service = new Admission(copy);

    owner.offset = 0;
    for (int sent = 0; sent <= owner.deposit.length; sent += Custody.PIECE_BYTES) {
      byte[] request =
          Files.readAllBytes(owner.request("zk1", Holding.NOTHING, List.of(), new byte[0]));
      owner.offset = service.wanted(request).orElse(0);
      for (int stranger = 0; stranger < 20; stranger++) {
        request[request.length - 1] = (byte) stranger;
        service.wanted(request);
      }
    }

    assertThat(copy.read().hash()).isEqualTo(first.read().hash());
  }

  @Test
  void aRunningServiceTriesAgainOnceAForkedFileIsReplaced() throws Exception {
    OwnerFolder copy = copy("copy");
    byte[] before = copy.content();
    copy.update("its own", state -> state.setRequiresTls13(true));
    owner.rollout("zk1").rotate();
    report(first);
    Admission service = new Admission(copy);
    byte[] request =
        Files.readAllBytes(owner.request("zk1", Holding.NOTHING, List.of(), new byte[0]));
    service.wanted(request);
    assertThat(copy.read().requiresTls13()).isTrue();

    Files.write(copy.stateFile(), before);
    service.wanted(request);

    assertThat(copy.read().hash()).isEqualTo(first.read().hash());
  }

  @Test
  void aRequestFileBringsTheDepositBesideIt() throws Exception {
    OwnerFolder copy = copy("copy");
    owner.rollout("zk1").rotate();
    report(first);
    Files.write(dir.resolve(Custody.FILE), owner.deposit);

    Provisioning.record(copy, owner.request("zk1", owner.newest(), List.of(), new byte[0]));

    assertThat(copy.read().hash()).isEqualTo(first.read().hash());
  }

  @ParameterizedTest
  @EnumSource(Replacement.class)
  void aCopyFromBeforeAKeyWasReplacedLearnsNothingAndServesNobody(Replacement key)
      throws Exception {
    OwnerFolder stolen = copy("stolen");
    key.begin(owner.rollout("zk1"));
    OwnerFolder later = copy("later");
    report(first);
    assertThat(Deposit.open(stolen.read(), owner.deposit)).isEmpty();
    assertThat(report(stolen).refusal()).contains("history check");

    key.finish(first, owner.rollout("zk1"), true);
    report(first);
    assertThat(report(later).isRefusal()).isFalse();
  }

  @Test
  void noHostCanAlterADepositOrTakeAFolderBackWithAnOldOne() throws Exception {
    OwnerFolder copy = copy("copy");
    report(first);
    byte[] old = owner.deposit;
    owner.rollout("zk1").revoke("app");
    report(first);
    String newest = first.read().hash();

    assertThat(CatchUp.take(first, old)).isFalse();
    assertThat(first.read().hash()).isEqualTo(newest);
    owner.deposit[owner.deposit.length / 2] ^= 1;
    assertThat(report(copy).refusal()).contains("history check");
  }

  @Test
  void aRealForkWaitsForAPersonWhoSeesWhatChangesAndLosesNoKeyOrGeneration() throws Exception {
    OwnerFolder copy = copy("copy");
    copy.update("its own", state -> state.setRequiresTls13(true));
    owner.rollout("zk1").revoke("app");
    first.update("ledger", state -> state.switchLedger(LedgerSetting.Mode.DISABLING));
    report(first);

    assertThat(report(copy).refusal()).contains("history check");
    Fork fork = Fork.of(copy).orElseThrow();
    assertThat(fork.report())
        .anyMatch(it -> it.contains("+ client app"))
        .contains("  + oldest TLS 1.3");
    fork.overrule(false);

    assertThat(copy.read().hasEveryKeyOf(first.read())).isTrue();
    assertThat(copy.read().ledger()).isEqualTo(first.read().ledger());
    assertThat(report(copy).isRefusal()).isFalse();
    report(first);
    assertThat(Standby.is(first)).as("the overruled folder makes no more changes").isTrue();
  }

  @Test
  void anOverruledFolderKeepsAKeyThatOnlyItHas() throws Exception {
    OwnerFolder copy = copy("copy");
    owner.rollout("zk1").rotate();
    byte[] withTheKey = first.content();
    copy.restartHistory(copy.read(), 100, state -> {});
    report(copy);

    assertThat(report(first).isRefusal()).isTrue();
    assertThat(first.content()).isEqualTo(withTheKey);
  }

  @Test
  void aStandbyStopsUnlessItHearsFromTheFirstServiceWithAllItsNews() throws Exception {
    Standby.copy(first, dir.resolve("standby"));
    OwnerFolder standby = OwnerFolder.open(dir.resolve("standby"));
    ahead = Duration.ofDays(6);
    report(first);
    byte[] receipt = owner.receipt;
    report(standby);
    ahead = Duration.ofDays(12);
    assertThat(report(standby).isRefusal()).as("six days after the heartbeat").isFalse();

    owner.rollout("zk1").revoke("app");
    ahead = Duration.ofDays(14);
    report(first);
    byte[] news = owner.receipt;
    owner.receipt = receipt; // The host passes on the heartbeat, and hides the revocation.
    assertThat(report(standby).refusal()).contains("has not heard", "standby promote");
    byte[] genuine = owner.heartbeat;
    OwnerState old = standby.read();
    long now = Instant.now().plus(ahead).getEpochSecond();
    owner.heartbeat =
        new Heartbeat(now, old.serial(), old.hash()).encode(OwnerState.generate(false));
    assertThat(report(standby).refusal()).contains("has not heard");

    owner.receipt = news;
    owner.heartbeat = genuine;
    report(standby);
    assertThat(report(standby).isRefusal()).isFalse();
    assertThat(standby.read().hash()).isEqualTo(first.read().hash());
  }

  @Test
  void aStandbyThatNoReplicaReportsToIsNotPromoted() throws Exception {
    Standby.copy(first, dir.resolve("standby"));
    OwnerFolder standby = OwnerFolder.open(dir.resolve("standby"));

    assertThatThrownBy(() -> Standby.promote(standby)).hasMessageContaining("securekeeper attest");
    assertThat(Concerns.of(standby, standby.read(), Instant.now().plusSeconds(90)))
        .anyMatch(it -> it.startsWith("This standby has not heard"));
  }

  private void growPastThreePieces() throws IOException {
    List<String> many = IntStream.range(0, 30_000).mapToObj(i -> "/audited-" + i).toList();
    first.update("large", state -> state.setPolicy(new Policy(false, List.of(), Map.of(), many)));
  }

  private OwnerFolder copy(String name) throws IOException {
    Path path = Files.createDirectory(dir.resolve(name));
    Files.copy(first.stateFile(), path.resolve("owner.json"));
    return OwnerFolder.open(path);
  }

  /** Reports as an honest replica does. */
  private Answer report(OwnerFolder to) throws IOException {
    Admission admission = new Admission(to);
    owner.offset = owner.deposit.length;
    while (true) {
      byte[] request =
          Files.readAllBytes(owner.request("zk1", Holding.NOTHING, List.of(), new byte[0]));
      OptionalInt wanted = admission.wanted(request);
      owner.offset = wanted.orElse(0);
      if (wanted.isEmpty()) {
        Answer answer =
            new Attester(to, Clock.offset(Clock.systemUTC(), ahead))
                .report(admission.admit(request, "test").orElseThrow());
        owner.heartbeat = answer.heartbeat().length > 0 ? answer.heartbeat() : owner.heartbeat;
        if (answer.receipt().length > 0) {
          owner.receipt = answer.receipt();
          owner.deposit = answer.deposit();
        }
        return answer;
      }
    }
  }
}
