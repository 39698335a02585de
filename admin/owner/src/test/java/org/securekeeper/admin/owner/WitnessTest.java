package org.securekeeper.admin.owner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.securekeeper.server.provision.LedgerReport.State.CANDIDATE;
import static org.securekeeper.server.provision.LedgerReport.State.IN_SERVICE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.securekeeper.server.provision.Note;
import org.securekeeper.server.provision.Statement;

/** The service and its standby as witnesses, and what the owner founds on their word. */
class WitnessTest extends LedgerCases {
  private OwnerFolder standby;

  @BeforeEach
  void keepAStandby() throws IOException {
    Standby.copy(owner.folder, dir.resolve("standby"));
    standby = OwnerFolder.open(dir.resolve("standby"));
  }

  @Test
  void aWitnessKeepsItsHighestGenuineHeadAndNoneOfAClosedOrEarlierGeneration() throws Exception {
    TestLedger old = witnessedByBoth();
    Keyset other = owner.folder.read().keyset().successor();
    assertThat(note(standby, old.at(7, 9)).height()).isEqualTo(7);
    assertThat(note(standby, old.at(5, 5)).height()).isEqualTo(7);
    assertThat(note(standby, old.withKeys(other).at(9, 9)).height()).isEqualTo(7);

    new Witness(FolderLedgerStore.of(standby)).close(1, founding().generation());
    assertThat(note(standby, old.at(9, 9)).height()).isEqualTo(7);

    offer(old.cleanAt(9, 9));
    assertThat(note(standby, current().at(10, 10)).closed()).isFalse();
    Note last = note(standby, old.at(20, 20));
    assertThat(List.of(last.number(), last.height())).containsExactly(2L, 10L);
  }

  @Test
  void aCrashGoesOnWithItsSessionsOnceEveryWitnessHasClosedAndTheStateCoversTheirHeads()
      throws Exception {
    TestLedger ledger = witnessedByBoth();
    List<UUID> witnesses = founding().witnesses();
    note(owner.folder, ledger.at(7, 7));
    note(standby, ledger.at(8, 8));

    serve("zk1", CANDIDATE, ledger.at(7, 9));
    assertThat(founding().number()).as("the standby has not closed").isEqualTo(1);
    relay();
    serve("zk1", CANDIDATE, ledger.at(7, 9));
    assertThat(founding().number()).as("one write short").isEqualTo(1);
    assertThat(Recovery.offered(owner.folder).losesCommits()).isTrue();

    serve("zk1", CANDIDATE, ledger.at(8, 9));
    assertThat(founding().number()).isEqualTo(2);
    assertThat(founding().recovered()).isFalse();
    assertThat(founding().witnesses()).isEqualTo(witnesses);
    for (OwnerFolder witness : List.of(owner.folder, standby)) {
      assertThat(note(witness, ledger.at(10, 10)).height()).isLessThan(9);
    }
  }

  @Test
  void aForgedClosingCountsForNothing() throws Exception {
    TestLedger ledger = witnessedByBoth();
    byte[] forged = answer(standby, Optional.of(ledger.at(7, 7)));
    forged[forged.length - Statement.MAC_LENGTH - 1] = 1;

    assertThat(Note.decode(answer(owner.folder, Optional.empty(), forged)).closed()).isFalse();
    serve("zk1", CANDIDATE, ledger.at(7, 7));
    assertThat(founding().number()).isEqualTo(1);
  }

  @Test
  void oneReplicaCannotCloseAGenerationInWhichTheOtherServes() throws Exception {
    TestLedger ledger = witnessedByBoth();
    serve("zk2", IN_SERVICE, ledger.at(7, 7));

    serve("zk1", CANDIDATE, ledger.at(7, 7));

    assertThat(note(owner.folder, ledger.at(8, 8)).height()).isEqualTo(8);
  }

  @Test
  void aClosedGenerationThatServesOnIsEnded() throws Exception {
    TestLedger ledger = witnessedByBoth();
    serve("zk1", CANDIDATE, ledger.at(7, 7));
    assertThat(founding().ending()).isFalse();

    serve("zk1", IN_SERVICE, ledger.at(7, 7));

    assertThat(founding().ending()).isTrue();
  }

  @Test
  void aWitnessThatHasLostItsFileProvesNothingOfItsGeneration() throws Exception {
    choose(AfterCrash.WITNESS);
    TestLedger ledger = turnOn();
    UUID before = note(owner.folder, ledger.at(8, 8)).witness();
    Path file = owner.folder.path().resolve("witness");
    byte[] damaged = Files.readAllBytes(file);
    damaged[51] = 7;
    Files.write(file, damaged);

    serve("zk1", CANDIDATE, ledger.at(7, 7));

    assertThat(founding().number()).isEqualTo(1);
    assertThat(note(owner.folder, ledger.at(7, 7)).witness()).isNotEqualTo(before);
  }

  @Test
  void theFileOfFormatOneOpens() throws Exception {
    String fields =
        "00000001"
            + "11".repeat(16)
            + "0000000000000003"
            + "22".repeat(16)
            + "0000000000000009"
            + "33".repeat(32)
            + "00000001"
            + "00000000c82ff92e";
    Files.write(dir.resolve("witness"), HexFormat.of().parseHex(fields));

    Note note = WitnessFile.read(dir).orElseThrow();

    assertThat(List.of(note.number(), note.height(), note.closed()))
        .isEqualTo(List.of(3L, 9L, true));
  }

  @Test
  void aPersonGivesUpALostWitnessOnceInARecovery() throws Exception {
    TestLedger ledger = witnessedByBoth();
    UUID lost = note(standby, ledger.at(7, 7)).witness();
    serve("zk1", CANDIDATE, ledger.at(7, 7));

    Recovery recovery = Recovery.offered(owner.folder);
    assertThat(recovery.report()).anyMatch(line -> line.contains(lost + " has not answered"));
    recovery.carryOut();
    assertThat(founding().recovered()).isTrue();
    assertThat(founding().witnesses()).hasSize(1).doesNotContain(lost);

    serve("zk1", CANDIDATE, current().at(9, 9));
    assertThat(founding().number()).isEqualTo(3);
  }

  @Test
  void aRestoreLetsTheOldHostsAcknowledgeNothingMore() throws Exception {
    TestLedger old = witnessedByBoth();
    note(owner.folder, old.at(7, 7));
    note(standby, old.at(7, 7));

    owner.folder.update("restore", LedgerHistory.startOn(owner.folder, planted().at(0, 0))::adopt);

    assertThat(note(owner.folder, old.at(8, 8)).height()).isEqualTo(7);
    relay();
    assertThat(note(standby, old.at(8, 8)).height()).isEqualTo(7);
    assertThat(note(owner.folder, current().at(1, 1)).closed()).isFalse();
  }

  @Test
  void otherWitnessesComeOnlyWithTheNextGeneration() throws Exception {
    turnOn();
    choose(AfterCrash.WITNESS);
    assertThat(witnessesAfterAnEnd()).hasSize(1);
    relay();
    assertThat(witnessesAfterAnEnd()).hasSize(2);

    String lost = note(standby, current().at(1, 1)).witness().toString();
    Recovery.forgetWitness(owner.folder, lost);
    assertThatThrownBy(() -> Recovery.forgetWitness(owner.folder, lost))
        .hasMessageContaining("no other witness");
    assertThat(ClusterStatus.of(owner.folder).concerns()).anyMatch(it -> it.contains(lost));
    assertThat(witnessesAfterAnEnd()).hasSize(1);
    choose(AfterCrash.ASK);
    assertThat(witnessesAfterAnEnd()).isEmpty();

    serve("zk1", IN_SERVICE, current().at(9, 9));
    assertThat(founding().ending()).isFalse();
  }

  @Test
  void withNoChoiceOnlyALoneReplicaThatReachesTheServiceHasAWitness() throws Exception {
    serve("zk1", CANDIDATE, planted().at(0, 0));
    assertThat(founding().witnesses()).isEmpty();
    owner.folder.update("shrink", state -> state.roster().remove("zk2"));
    offer(current().cleanAt(3, 3));
    assertThat(founding().witnesses()).isEmpty();

    assertThat(witnessesAfterAnEnd()).hasSize(1);
  }

  private List<UUID> witnessesAfterAnEnd() throws Exception {
    List<UUID> before = founding().witnesses();
    serve("zk1", IN_SERVICE, current().at(9, 9));
    assertThat(founding().ending()).isTrue();
    assertThat(founding().witnesses()).isEqualTo(before);
    serve("zk1", CANDIDATE, current().cleanAt(9, 9));
    assertThat(founding().ending()).isFalse();
    return founding().witnesses();
  }

  private TestLedger witnessedByBoth() throws Exception {
    choose(AfterCrash.WITNESS);
    relay();
    TestLedger ledger = turnOn();
    assertThat(founding().witnesses()).hasSize(2);
    return ledger;
  }

  private TestLedger current() throws IOException {
    return TestLedger.current(owner.folder.read());
  }

  /** Passes the first witness's note to the standby, and the standby's back, as a replica does. */
  private void relay() throws IOException {
    byte[] first = answer(owner.folder, Optional.empty());
    answer(owner.folder, Optional.empty(), answer(standby, Optional.empty(), first));
  }

  private static Note note(OwnerFolder witness, Statement statement) throws IOException {
    return Note.decode(answer(witness, Optional.of(statement)));
  }

  private static byte[] answer(OwnerFolder witness, Optional<Statement> statement, byte[]... notes)
      throws IOException {
    return new Witness(FolderLedgerStore.of(witness)).answer(statement, List.of(notes));
  }
}
