package org.securekeeper.owner;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.server.keys.BundleListener;
import org.securekeeper.server.keys.KeySupply;
import org.securekeeper.server.keys.Reporter;
import org.securekeeper.server.provision.Duty;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Holding;

/** A replica's provisioning with real enclaves and no ZooKeeper, which starts in milliseconds. */
final class BareReplica implements BundleListener, AutoCloseable {
  final List<Holding> bundles = new CopyOnWriteArrayList<>();
  final List<Integer> dismissed = new CopyOnWriteArrayList<>();
  final KeySupply supply;

  private volatile String waitingFor = "";

  BareReplica(Path enrolment, Path stateDir) {
    supply = new KeySupply(TestClusters.backend(), enrolment, stateDir, Optional.empty());
    supply.start(
        this, new Reporter(Optional::empty, statement -> {}, () -> new Duty("standalone", 0)));
  }

  static String measurement() {
    return HexFormat.of().formatHex(TestClusters.backend().measurement());
  }

  static Path sealedFile(Path stateDir) {
    return stateDir.resolve(measurement() + ".sealed");
  }

  Holding bundle() {
    return bundles.get(bundles.size() - 1);
  }

  Holding awaitNewest(Owner owner) throws IOException {
    // The service changes the state too, as when it turns the ledger on.
    Owner.await().until(() -> !bundles.isEmpty() && bundle().serial() == owner.state().serial());
    return bundle();
  }

  void awaitComplaint(String text) {
    Owner.await().until(() -> waitingFor, reason -> reason.contains(text));
  }

  @Override
  public void install(ByteBuffer sealed, Holding status, Founding founding) {
    bundles.add(status);
  }

  @Override
  public void lose() {}

  @Override
  public void waiting(String reason) {
    waitingFor = reason;
  }

  @Override
  public void dismiss(Collection<Integer> epochs) {
    dismissed.addAll(epochs);
  }

  @Override
  public void close() {
    supply.close();
  }
}
