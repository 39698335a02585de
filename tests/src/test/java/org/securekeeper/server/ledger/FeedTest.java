package org.securekeeper.server.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.UUID;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.server.ZKDatabase;
import org.apache.zookeeper.txn.ErrorTxn;
import org.apache.zookeeper.txn.TxnHeader;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.owner.SimulatedBundles;
import org.securekeeper.enclave.Backend;
import org.securekeeper.server.enclaves.EnclaveFactory;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Holding;
import org.securekeeper.server.provision.Statement;
import org.securekeeper.server.provision.Statement.Seat;

/** Three seats, and no review that would make up for a step that is left out. */
class FeedTest {
  private final EnclaveFactory enclaves = new EnclaveFactory(Backend.SOFTWARE, 0);
  private Feed own;
  private Feed second;
  private Feed third;

  @BeforeEach
  void found() {
    install(Founding.PAUSED);
    LedgerEnclave planted = new LedgerEnclave(enclaves.create());
    Planting.plant(planted, new ZKDatabase(null), 0);
    own = new Feed(planted, () -> {});
    second = ExportFile.copy(own, new LedgerEnclave(enclaves.create()), () -> {});
    third = ExportFile.copy(own, new LedgerEnclave(enclaves.create()), () -> {});
    List<Seat> seats =
        List.of(
            new Seat(1, planted.id), new Seat(2, second.ledger.id), new Seat(3, third.ledger.id));
    install(founding(planted.state().committed().hash(), seats));
    List.of(own, second, third).forEach(Feed::view);
  }

  @AfterEach
  void close() {
    List.of(own, second, third).forEach(feed -> feed.ledger.close());
    enclaves.close();
  }

  private static Founding founding(byte[] hash, List<Seat> seats) {
    return new Founding(
        1,
        UUID.randomUUID(),
        Statement.NO_GENERATION,
        0,
        hash,
        seats,
        false,
        List.of(),
        false,
        false);
  }

  private void install(Founding founding) {
    enclaves.install(SimulatedBundles.sealed(founding), Holding.NOTHING, founding);
  }

  private static void append(long zxid, Feed... feeds) {
    for (Feed feed : feeds) {
      feed.append(Entry.of(new TxnHeader(1, 0, zxid, 0, OpCode.error), new ErrorTxn()));
      feed.drainSoon();
    }
  }

  private Question ask() {
    Question question = new Question(1, new byte[Integer.BYTES], () -> {}, own);
    own.ask(question);
    own.drainSoon();
    return question;
  }

  private void hear(Feed peer) {
    own.hear(Feed.ENDORSEMENT, peer.progress().endorsement());
    own.drainSoon();
  }

  /** Each step gives a new one. */
  private void assertNoStep(Runnable deed) {
    Feed.Progress before = own.progress();
    deed.run();
    assertThat(own.progress()).isSameAs(before);
  }

  @Test
  void aQuestionBehindAnEntryWaitsForTheFirstEndorsementOfIt() {
    assertThat(ask().frame()).isNotNull();
    append(1, own, second, third);
    assertNoStep(this::ask);
    Question question = ask();
    hear(second);
    assertThat(question.frame()).isNotNull();

    append(2, own, second);
    Question next = ask();
    assertNoStep(() -> hear(third));
    hear(second);
    assertThat(next.frame()).isNotNull();
  }

  @Test
  void anEndorsementThatComesEarlyJoinsTheNextStep() {
    append(1, second);
    assertNoStep(() -> hear(second));
    append(1, own);
    assertThat(own.hasSettled(1)).isTrue();
  }

  @Test
  void aCommitThatNobodyWaitsForCostsNoStepUntilSomebodyDoes() {
    append(1, own, second);
    assertNoStep(() -> hear(second));
    assertThat(ask().frame()).isNotNull();

    own.onStep = () -> {};
    append(2, own, second);
    assertThat(own.hasSettled(2)).isFalse();
    hear(second);
    assertThat(own.hasSettled(2)).isTrue();
  }
}
