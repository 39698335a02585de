package org.securekeeper.owner;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CopyOnWriteArrayList;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.server.BundleSink;
import org.securekeeper.server.BundleStatus;
import org.securekeeper.server.Settings;
import org.securekeeper.server.provision.Provisioner;

/** A replica's provisioning with real enclaves and no ZooKeeper, which starts in milliseconds. */
final class BareReplica implements BundleSink, AutoCloseable {
  final List<BundleStatus> bundles = new CopyOnWriteArrayList<>();
  final List<Integer> dismissed = new CopyOnWriteArrayList<>();
  final Provisioner provisioner;

  private volatile String waitingFor = "";

  BareReplica(Path enrolment, Path stateDir) {
    Properties config = new Properties();
    config.setProperty("zookeeper.securekeeper.backend", TestClusters.backend().label());
    config.setProperty("zookeeper.securekeeper.stateDir", stateDir.toString());
    config.setProperty("zookeeper.securekeeper.enrolment", enrolment.toString());
    provisioner = new Provisioner(Settings.from(config), TestClusters.backend());
    provisioner.start(this);
  }

  static String measurement() {
    return HexFormat.of().formatHex(TestClusters.backend().measurement());
  }

  static Path sealedFile(Path stateDir) {
    return stateDir.resolve(measurement() + ".sealed");
  }

  BundleStatus bundle() {
    return bundles.get(bundles.size() - 1);
  }

  BundleStatus awaitNewest(Owner owner) throws IOException {
    long serial = owner.state().serial();
    Owner.await().until(() -> !bundles.isEmpty() && bundle().serial() == serial);
    return bundle();
  }

  void awaitComplaint(String text) {
    Owner.await().until(() -> waitingFor, reason -> reason.contains(text));
  }

  @Override
  public void install(ByteBuffer sealed, BundleStatus status) {
    bundles.add(status);
  }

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
    provisioner.close();
  }
}
