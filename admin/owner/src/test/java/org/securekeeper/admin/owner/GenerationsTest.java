package org.securekeeper.admin.owner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.securekeeper.server.provision.LedgerReport.State.CANDIDATE;
import static org.securekeeper.server.provision.LedgerReport.State.IN_SERVICE;
import static org.securekeeper.server.provision.LedgerReport.State.WAITING;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.owner.LedgerSetting.Mode;
import org.securekeeper.admin.owner.LedgerSightings.Seen;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Holding;
import org.securekeeper.server.provision.LedgerReport;
import org.securekeeper.server.provision.Statement;
import org.securekeeper.server.provision.Statement.Seat;

/** What the owner founds with no person, and all that it must not. */
class GenerationsTest extends LedgerCases {
  @Test
  void theFirstGenerationTakesTheTreeAsItStands() throws Exception {
    assertThat(founding().isPaused()).isTrue();
    TestLedger ledger = planted();

    offer(ledger.at(0, 0));

    Founding first = founding();
    assertThat(first.number()).isEqualTo(1);
    assertThat(first.parent()).isEqualTo(Statement.NO_GENERATION);
    assertThat(first.seats().get(0).ledger()).isEqualTo(ledger.id);
    assertThat(first.recovered()).isFalse();
  }

  @Test
  void theTreeIsNotTakenWhileAnotherReplicaServesWithoutTheLedger() throws Exception {
    for (String replica : List.of("zk1", "zk2")) {
      Provisioning.record(
          owner.folder, owner.request(replica, beforeTheLedger, List.of(), new byte[0]));
    }
    offer(planted().at(0, 0));
    assertThat(founding().isPaused()).isTrue();

    owner.catchUp("zk2");
    Provisioning.record(
        owner.folder, owner.request("zk1", beforeTheLedger, List.of(), new byte[0]));
    offer(planted().at(0, 0));
    assertThat(founding().number()).isEqualTo(1);
  }

  @Test
  void aCleanStopHasOneSuccessor() throws Exception {
    TestLedger ledger = turnOn();
    Founding first = founding();
    show(ledger.at(9, 9));

    offer(ledger.cleanAt(7, 9));

    Founding second = founding();
    assertThat(second.number()).isEqualTo(2);
    assertThat(second.parent()).isEqualTo(first.generation()).isNotEqualTo(second.generation());
    assertThat(second.height()).isEqualTo(9);
    assertThat(second.hash()).isEqualTo(TestLedger.hash(9));
    assertThat(second.recovered()).isFalse();
    offer(ledger.cleanAt(7, 9));
    assertThat(founding().encode()).isEqualTo(second.encode());
  }

  @Test
  void ofTwoOffersThatWereJudgedAtOnceOnlyOneIsFounded() throws Exception {
    TestLedger ledger = turnOn();
    Offer offer =
        Offer.of(store(), new Seen(0, 0, 0, CANDIDATE, ledger.cleanAt(9, 9), List.of(), false));

    assertThat(offer.found(store(), false, "first")).isTrue();
    assertThat(offer.found(store(), false, "second")).isFalse();
  }

  @Test
  void aStatementWithAnyByteChangedOrOfOtherKeysCountsForNothing() throws Exception {
    TestLedger ledger = turnOn();
    byte[] genuine = ledger.cleanAt(9, 9).signed();
    Keyset keys = owner.folder.read().keyset();
    int seatCount = genuine.length - Statement.MAC_LENGTH - 28;
    for (int i = 4; i < genuine.length; i++) {
      byte[] forged = genuine.clone();
      forged[i] ^= 1;
      if (i < seatCount || i >= seatCount + 4) {
        assertThat(keys.vouchesFor(Statement.decode(forged))).as("byte %d", i).isFalse();
      }
    }

    offer(ledger.withKeys(keys.successor()).cleanAt(9, 9));

    assertThat(founding().number()).isEqualTo(1);
    assertThat(sightings().lastSeen()).isEmpty();
  }

  @Test
  void onlyACandidateThatHasSeenTheLastFoundingIsHeard() throws Exception {
    Holding paused = owner.newest();
    Statement clean = turnOn().cleanAt(9, 9);

    report("zk1", paused, CANDIDATE, clean);
    report("zk1", owner.newest(), WAITING, clean);
    report("zk1", owner.newest(), IN_SERVICE, clean);

    assertThat(founding().number()).isEqualTo(1);
  }

  @Test
  void aCrashWaitsForAPerson() throws Exception {
    offerForAMinute(turnOn().at(9, 9));

    assertThat(founding().number()).isEqualTo(1);
    assertThat(ClusterStatus.of(owner.folder).ledger().awaitsOwner()).isTrue();
  }

  @Test
  void aStandingOrderRecoversOnceTheOthersHaveHadTimeToReport() throws Exception {
    Statement crashed = turnOn().at(7, 9);
    choose(AfterCrash.TRUST_HOSTS);
    offer(crashed);
    assertThat(founding().number()).isEqualTo(1);

    offerForAMinute(crashed);

    assertThat(founding().number()).isEqualTo(2);
    assertThat(founding().height()).isEqualTo(9);
    assertThat(founding().recovered()).isTrue();
  }

  @Test
  void oneReplicaCannotStartARecoveryWhileTheOthersServeOrAreOutOfTouch() throws Exception {
    TestLedger ledger = turnOn();
    ledger.seats = List.of(ledger.id, UUID.randomUUID());
    choose(AfterCrash.TRUST_HOSTS);

    offerForAMinute(ledger.at(9, 9));
    assertThat(founding().number()).isEqualTo(1);
    report("zk2", owner.newest(), IN_SERVICE, ledger.at(9, 9));
    offerForAMinute(ledger.at(9, 9));
    assertThat(founding().number()).isEqualTo(1);

    show(ledger.at(9, 9));
    offerForAMinute(ledger.at(9, 9));
    assertThat(founding().number()).isEqualTo(2);
  }

  @Test
  void idleReplicasWithoutASeatDoNotOutvoteAMajorityThatServes() throws Exception {
    for (String name : List.of("zk3", "observer1", "observer2")) {
      Enrolments.add(owner.folder, name, List.of(name), null, dir.resolve(name));
    }
    TestLedger ledger = turnOn();
    ledger.seats = List.of(ledger.id, UUID.randomUUID(), UUID.randomUUID());
    choose(AfterCrash.TRUST_HOSTS);
    for (String name : List.of("zk2", "zk3", "observer1", "observer2")) {
      report(name, owner.newest(), name.startsWith("zk") ? IN_SERVICE : WAITING, ledger.at(9, 9));
    }

    offerForAMinute(ledger.at(9, 9));
    assertThat(founding().number()).isEqualTo(1);

    show(ledger.at(9, 9));
    offerForAMinute(ledger.at(9, 9));
    assertThat(founding().number()).isEqualTo(2);
  }

  @Test
  void anOverruleTakesNoOlderLedgerAndNoLaxerChoiceFromTheOtherHistory() throws Exception {
    choose(AfterCrash.TRUST_HOSTS);
    Path path = Files.createDirectory(dir.resolve("copy"));
    Files.copy(owner.folder.stateFile(), path.resolve("owner.json"));
    OwnerFolder copy = OwnerFolder.open(path);
    copy.update("its own", state -> state.setRequiresTls13(true));
    choose(AfterCrash.ASK);
    turnOn();
    LedgerSetting inForce = owner.folder.read().ledger();

    overrule(copy.read());
    offer(planted().at(0, 0));

    assertThat(owner.folder.read().ledger()).isEqualTo(inForce);
  }

  @Test
  void anOverruleTakesALaterGenerationButKeepsThisFoldersChoice() throws Exception {
    choose(AfterCrash.TRUST_HOSTS);
    byte[] backup = owner.folder.content();
    turnOn();
    OwnerState other = owner.folder.read();
    owner.restoreWhole(backup);
    choose(AfterCrash.WITNESS);

    overrule(other);

    assertThat(owner.folder.read().ledger()).isEqualTo(other.ledger().with(AfterCrash.WITNESS));
  }

  /** A replica hands in this state of another history, and a person gives that history up. */
  private void overrule(OwnerState other) throws Exception {
    owner.folder.receipts().keep(Receipt.of(other, History.of(other)));
    CatchUp.take(owner.folder, Deposit.seal(other));
    Fork.of(owner.folder).orElseThrow().overrule(false);
  }

  @Test
  void aGenerationStartsWithEverySeatThatItsCandidateNames() throws Exception {
    TestLedger ledger = turnOn();
    List<Seat> seats = List.of(new Seat(1, ledger.id), new Seat(2, UUID.randomUUID()));

    serve("zk1", new LedgerReport(CANDIDATE, Optional.of(ledger.cleanAt(9, 9)), seats));

    assertThat(founding().seats()).isEqualTo(seats);
  }

  @Test
  void aGenerationWhoseCutoffShutsEveryoneOutIsEnded() throws Exception {
    TestLedger ledger = turnOn();
    ledger.cutoff = owner.newest().serial();
    serve("zk1", IN_SERVICE, ledger.at(8, 8));
    assertThat(founding().ending()).isFalse();

    ledger.cutoff++;
    serve("zk1", IN_SERVICE, ledger.at(9, 9));
    assertThat(founding().ending()).isTrue();
  }

  @Test
  void notEvenAStandingOrderGoesBehindWhatTheOwnerHasSeen() throws Exception {
    TestLedger old = turnOn();
    offer(old.cleanAt(3, 3));
    TestLedger ledger = TestLedger.current(owner.folder.read());
    choose(AfterCrash.TRUST_HOSTS);
    show(ledger.at(8, 8));

    for (Statement behind :
        List.of(ledger.at(7, 20), ledger.cleanAt(7, 7), old.cleanAt(20, 20), planted().at(0, 0))) {
      offerForAMinute(behind);
      assertThat(founding().number()).isEqualTo(2);
    }
  }

  @Test
  void aSlowRequestCannotPutAnOlderHeadBack() throws Exception {
    TestLedger old = turnOn();
    LedgerSightings slow = sightings();
    offer(old.cleanAt(3, 3));
    show(TestLedger.current(owner.folder.read()).at(8, 8));

    slow.record("zk2", 1, new LedgerReport(IN_SERVICE, Optional.of(old.at(3, 3))), true);

    assertThat(ClusterStatus.of(owner.folder).ledger().committedHeight()).isEqualTo(8);
  }

  @Test
  void aFolderFromABackupFoundsNothingOnceItHasSeenALaterGeneration() throws Exception {
    Statement stopped = turnOn().cleanAt(3, 3);
    byte[] backup = owner.folder.content();
    offer(stopped);
    Statement later = TestLedger.current(owner.folder.read()).at(8, 8);
    owner.restoreWhole(backup);
    show(later);

    offer(stopped);

    assertThat(founding().number()).isEqualTo(1);
    assertThat(Recovery.offered(owner.folder).report()).anyMatch(it -> it.contains("old backup"));
    Recovery.offered(owner.folder).carryOut();
    assertThat(founding().number()).as("never 2 again").isEqualTo(3);
  }

  @Test
  void whileItIsTurnedOffAndOnAgainNoOldStateIsTakenAndNoNumberComesTwice() throws Exception {
    Statement stopped = turnOn().cleanAt(3, 3);
    for (Mode mode : List.of(Mode.DISABLING, Mode.OFF, Mode.ENABLING)) {
      owner.folder.update("switch", state -> state.switchLedger(mode));
      offer(stopped);
      if (mode != Mode.ENABLING) {
        offer(planted().at(0, 0));
      }
      assertThat(owner.folder.read().ledger().mode()).isEqualTo(mode);
    }
    offer(planted().at(0, 0));
    assertThat(founding().number()).isEqualTo(2);
  }

  @Test
  void aRekeyTakesTheTreeAnewButOnlyUnderTheNewKeys() throws Exception {
    turnOn();
    TestLedger underOldKeys = planted();
    owner.folder.update("rekey", state -> state.retireKeys(state.keyset().successor()));

    offer(underOldKeys.at(0, 0));
    assertThat(founding().isPaused()).isTrue();
    offer(planted().at(0, 0));
    assertThat(founding().number()).isEqualTo(2);
  }
}
