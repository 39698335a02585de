package org.securekeeper.admin.owner;

import static org.securekeeper.server.provision.LedgerReport.State.CANDIDATE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.owner.Admission.Admitted;
import org.securekeeper.admin.owner.LedgerSightings.Seen;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Holding;
import org.securekeeper.server.provision.LedgerReport;
import org.securekeeper.server.provision.LedgerReport.State;
import org.securekeeper.server.provision.Statement;

/** An owner who has asked for the ledger, and two replicas whose reports a test makes up. */
abstract class LedgerCases {
  @TempDir Path dir;
  TestOwner owner;
  Holding beforeTheLedger;

  @BeforeEach
  void askForTheLedger() throws IOException {
    owner = new TestOwner(dir, "zk1", "zk2");
    owner.folder.update("as it was", state -> state.setLedger(LedgerSetting.NEVER_ON));
    beforeTheLedger = owner.newest();
    owner.folder.update("enable", OwnerState::enableLedger);
  }

  /** Founds generation 1, and returns a ledger in it. */
  TestLedger turnOn() throws Exception {
    offer(planted().at(0, 0));
    return TestLedger.current(owner.folder.read());
  }

  TestLedger planted() throws IOException {
    return TestLedger.planted(owner.folder.read());
  }

  void offer(Statement statement) throws IOException {
    report("zk1", owner.newest(), CANDIDATE, statement);
  }

  /** From the replica that makes no offers. */
  void show(Statement statement) throws IOException {
    report("zk2", owner.newest(), State.WAITING, statement);
  }

  void report(String replica, Holding held, State state, Statement statement) throws IOException {
    owner.ledger = Optional.of(new LedgerReport(state, Optional.of(statement)));
    owner.idle = state != State.IN_SERVICE;
    Provisioning.record(owner.folder, owner.request(replica, held, List.of(), new byte[0]));
    owner.ledger = Optional.empty();
  }

  /** A report that comes to the service, and not in a file. */
  void serve(String replica, State state, Statement statement) throws IOException {
    serve(replica, new LedgerReport(state, Optional.of(statement)));
  }

  void serve(String replica, LedgerReport report) throws IOException {
    owner.ledger = Optional.of(report);
    owner.idle = report.state() != State.IN_SERVICE;
    Path request = owner.request(replica, owner.newest(), List.of(), new byte[0]);
    owner.ledger = Optional.empty();
    Admission admission = new Admission(owner.folder);
    Admitted admitted = admission.admit(Files.readAllBytes(request), "a test").orElseThrow();
    new Attester(owner.folder, Clock.systemUTC()).report(admission.observe(admitted));
  }

  /** What the next bundle carries. */
  Founding founding() throws IOException {
    return Founding.decode(owner.folder.read().ledger().encoded());
  }

  LedgerSightings sightings() throws IOException {
    return new LedgerSightings(store());
  }

  LedgerStore store() throws IOException {
    return FolderLedgerStore.of(owner.folder);
  }

  void choose(AfterCrash choice) throws IOException {
    owner.folder.update("choose", state -> state.setAfterCrash(choice));
  }

  void offerForAMinute(Statement statement) throws IOException {
    long then = System.currentTimeMillis() - 60_000;
    long serial = owner.newest().serial();
    sightings()
        .write("zk1.ledger", new Seen(then, then, serial, CANDIDATE, statement, List.of(), false));
    offer(statement);
  }
}
