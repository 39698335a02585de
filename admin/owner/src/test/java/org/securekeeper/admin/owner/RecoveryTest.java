package org.securekeeper.admin.owner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.securekeeper.server.provision.LedgerReport.State.IN_SERVICE;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.server.provision.Statement;

/** What a person is shown after a crash, and what that decision can and cannot do. */
class RecoveryTest extends LedgerCases {
  @Test
  void showsWhatIsProvedAndFoundsOnItOnce() throws Exception {
    TestLedger ledger = turnOn();
    show(ledger.at(7, 7));
    offer(ledger.at(7, 9));

    Recovery recovery = Recovery.offered(owner.folder);
    owner.rollout("zk1", "zk2").recover(recovery);

    assertThat(recovery.losesCommits()).isFalse();
    assertThat(String.join("\n", recovery.report()))
        .contains(
            "Proved committed:   height 7, zxid 0x107",
            "2 transactions, up to zxid 0x109",
            "generation 1, height 7");
    assertThat(founding().height()).isEqualTo(9);
    assertThat(founding().recovered()).isTrue();
    assertThatThrownBy(recovery::carryOut).hasMessageContaining("Nothing was changed");
    assertThat(founding().number()).isEqualTo(2);
  }

  @Test
  void countsOneTransactionInTheSingular() throws Exception {
    offer(turnOn().at(7, 8));

    assertThat(Recovery.offered(owner.folder).report())
        .contains("Not proved:         1 transaction, up to zxid 0x108");
  }

  @Test
  void aStateBehindWhatWasSeenOrOfNoCurrentGenerationIsALoss() throws Exception {
    TestLedger old = turnOn();
    offer(old.cleanAt(3, 3));
    TestLedger ledger = TestLedger.current(owner.folder.read());
    show(ledger.at(8, 8));

    for (Statement behind : List.of(ledger.at(7, 20), old.cleanAt(3, 3), planted().at(0, 0))) {
      offer(behind);
      Recovery recovery = Recovery.offered(owner.folder);
      assertThat(recovery.losesCommits()).isTrue();
      assertThat(recovery.report()).anyMatch(line -> line.contains("OLDER"));
    }
    Recovery ofTheTree = Recovery.offered(owner.folder);
    assertThat(ofTheTree.report()).noneMatch(line -> line.startsWith("Proved"));
    ofTheTree.carryOut();
    assertThat(founding().parent()).isEqualTo(Statement.NO_GENERATION);
    assertThat(owner.folder.logFile()).content().contains("accepting a loss");
  }

  @Test
  void aDecisionLapsesIfMoreIsSeenCommittedWhileThePersonReads() throws Exception {
    TestLedger ledger = turnOn();
    offer(ledger.at(7, 7));
    Recovery recovery = Recovery.offered(owner.folder);

    show(ledger.at(8, 8));

    assertThatThrownBy(recovery::carryOut).hasMessageContaining("has moved on");
    assertThat(founding().number()).isEqualTo(1);
  }

  @Test
  void aDecisionLapsesIfTheClusterServesAgain() throws Exception {
    Statement statement = turnOn().at(7, 7);
    offer(statement);
    Recovery recovery = Recovery.offered(owner.folder);

    report("zk1", owner.newest(), IN_SERVICE, statement);

    assertThatThrownBy(recovery::carryOut).hasMessageContaining("has moved on");
    assertThat(founding().number()).isEqualTo(1);
  }

  @Test
  void itSucceedsOnceTheClusterServesThoughAReplicaIsStillDead() throws Exception {
    offer(turnOn().at(7, 7));
    Recovery recovery = Recovery.offered(owner.folder);
    Rollout patient = new Rollout(owner.folder, Duration.ofSeconds(20), List.of(), step -> {});
    FutureTask<Void> command =
        new FutureTask<>(
            () -> {
              patient.recover(recovery);
              return null;
            });
    new Thread(command).start();
    while (founding().number() < 2 && !command.isDone()) {
      Thread.onSpinWait();
    }
    assertThat(command).isNotDone();

    report("zk1", owner.newest(), IN_SERVICE, TestLedger.current(owner.folder.read()).at(8, 8));

    command.get();
  }

  @Test
  void theTimeIsThatOfTheLastNonceInTheStateWheneverHostsDeliverIt() throws Exception {
    TestLedger ledger = turnOn();
    Keyset keys = owner.folder.read().keyset();
    Instant monday = Instant.parse("2026-12-28T14:02:11Z");
    byte[] nonce = keys.sign("nonce", new FieldWriter().i64(monday.toEpochMilli()).toBytes());
    byte[] later = nonce.clone();
    later[3]++;
    Dates dates = new Dates(store());

    dates.hear(ledger.date(7, nonce), ledger.at(9, 9));
    dates.hear(ledger.date(5, dates.nonce()), ledger.at(9, 9));
    dates.hear(ledger.date(8, later), ledger.at(9, 9));
    dates.hear(ledger.withKeys(keys.successor()).date(8, dates.nonce()), ledger.at(9, 9));

    offer(ledger.at(6, 9));
    assertThat(Recovery.offered(owner.folder).report()).anyMatch(it -> it.contains("any age"));
    offer(ledger.at(9, 9));
    assertThat(Recovery.offered(owner.folder).report())
        .anyMatch(it -> it.startsWith("Writes after " + monday + " may be missing"));
  }

  @Test
  void thereMustBeALedgerAndAGenuineOffer() throws Exception {
    assertThatThrownBy(() -> Recovery.offered(owner.folder)).hasMessageContaining("is not on");
    offer(turnOn().withKeys(owner.folder.read().keyset().successor()).at(7, 7));
    assertThatThrownBy(() -> Recovery.offered(owner.folder))
        .hasMessageContaining("No replica waits");
  }

  @Test
  void enablingEndsOnlyWhenEachLedgerIsInService() throws Exception {
    TestLedger ledger = turnOn();
    report("zk1", owner.newest(), IN_SERVICE, ledger.at(1, 1));
    show(ledger.at(1, 1));
    assertThatThrownBy(() -> owner.rollout().enableLedger())
        .hasMessageContaining("zk2 (has the bundle, but its ledger is not in service");

    report("zk2", owner.newest(), IN_SERVICE, ledger.at(1, 1));
    owner.rollout().enableLedger();
    assertThat(founding().number()).isEqualTo(1);
  }
}
