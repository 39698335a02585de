package org.securekeeper.admin.owner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.securekeeper.server.provision.LedgerReport.State.CANDIDATE;
import static org.securekeeper.server.provision.LedgerReport.State.IN_SERVICE;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.securekeeper.server.provision.Statement;

/** The folder is a standby that gets promoted, and the hosts may have hidden a founding from it. */
class InheritanceTest extends LedgerCases {
  @Test
  void aCleanStopThatMayBeAReplayTakesAPersonOnce() throws Exception {
    TestLedger ledger = turnOn();
    byte[] earlier = nonce();
    promote();
    commit(ledger, 7, earlier);

    serve("zk1", CANDIDATE, ledger.cleanAt(7, 7));

    assertItWaits();
    Recovery.offered(owner.folder).carryOut();
    serve("zk1", CANDIDATE, TestLedger.current(owner.folder.read()).cleanAt(9, 9));
    assertThat(founding().number()).isEqualTo(3);
  }

  @Test
  void aGenerationThatWasClosedBeforeTakesAPersonThoughHostsKeepItAlive() throws Exception {
    choose(AfterCrash.WITNESS);
    TestLedger ledger = turnOn();
    new Witness(store()).close(1, founding().generation());
    promote();
    commit(ledger, 7, nonce());

    serve("zk1", CANDIDATE, ledger.at(7, 7));
    assertItWaits();
    serve("zk1", CANDIDATE, ledger.cleanAt(7, 7));
    assertItWaits();
  }

  @Test
  void soDoesOneThatOtherWitnessesCouldCloseAlone() throws Exception {
    choose(AfterCrash.WITNESS);
    TestLedger ledger = turnOn();
    Files.delete(owner.folder.path().resolve("witness"));
    promote();
    commit(ledger, 7, nonce());

    serve("zk1", IN_SERVICE, ledger.at(7, 7));
    assertThat(founding().ending()).isTrue();
    serve("zk1", CANDIDATE, ledger.cleanAt(7, 7));
    assertItWaits();
  }

  @Test
  void trustInTheHostsIsNoProof() throws Exception {
    TestLedger ledger = turnOn();
    promote();
    choose(AfterCrash.TRUST_HOSTS);

    offerForAMinute(ledger.at(7, 7));

    assertItWaits();
  }

  @Test
  void theProofOfOnePromotionIsNoneOfTheNext() throws Exception {
    TestLedger ledger = turnOn();
    promote();
    byte[] between = nonce();
    commit(ledger, 6, between);
    promote();
    commit(ledger, 7, between);

    serve("zk1", CANDIDATE, ledger.cleanAt(7, 7));

    assertItWaits();
  }

  @Test
  void aGenerationThatHasGoneOnSinceNeedsNobody() throws Exception {
    choose(AfterCrash.WITNESS);
    TestLedger ledger = turnOn();
    promote();
    commit(ledger, 7, nonce());

    serve("zk1", CANDIDATE, ledger.at(7, 7));

    assertThat(founding().number()).isEqualTo(2);
    assertThat(founding().recovered()).isFalse();
  }

  @Test
  void aChangeOfWitnessesWaitsForTheProof() throws Exception {
    TestLedger ledger = turnOn();
    promote();
    choose(AfterCrash.WITNESS);
    serve("zk1", IN_SERVICE, ledger.at(6, 6));
    assertThat(founding().ending()).isFalse();

    commit(ledger, 7, nonce());
    serve("zk1", IN_SERVICE, ledger.at(7, 7));
    assertThat(founding().ending()).isTrue();
    serve("zk1", CANDIDATE, ledger.cleanAt(7, 7));

    assertThat(founding().number()).isEqualTo(2);
  }

  private void assertItWaits() throws IOException {
    assertThat(founding().number()).isEqualTo(1);
    assertThat(ClusterStatus.of(owner.folder).ledger().awaitsOwner()).isTrue();
    assertThat(Recovery.offered(owner.folder).report())
        .anyMatch(line -> line.contains("later generation may exist"));
  }

  private void promote() throws IOException {
    Standby.mark(owner.folder.path(), owner.folder.read());
    Standby.takeOver(owner.folder);
  }

  private byte[] nonce() throws IOException {
    return new Dates(store()).nonce();
  }

  /** As a replica's call to the witness shows it. */
  private void commit(TestLedger ledger, long height, byte[] nonce) throws Exception {
    Statement shown = ledger.at(height, height);
    new Witness(store()).answer(Optional.of(shown), List.of());
    new Dates(store()).hear(ledger.date(height, nonce), shown);
  }
}
