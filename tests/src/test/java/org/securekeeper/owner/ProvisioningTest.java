package org.securekeeper.owner;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.owner.AttestationService;
import org.securekeeper.base.ExplainedException;
import org.securekeeper.server.provision.Holding;

/** How a replica gets, keeps and renews its bundle. */
class ProvisioningTest {
  @TempDir Path dir;

  private Owner owner;
  private Path enrolment;
  private Path state;
  private AttestationService service;

  @BeforeEach
  void startOwner() throws IOException {
    owner = Owner.init(dir.resolve("owner"));
    enrolment = owner.enrol("zk1");
    state = dir.resolve("state");
    service = owner.serve();
  }

  @AfterEach
  void stopOwner() {
    service.close();
  }

  @Test
  void attestsOnceAndRestartsWhileTheOwnerIsAway() throws IOException {
    Holding first = provision();
    service.close();
    try (BareReplica replica = new BareReplica(enrolment, state)) {
      assertThat(replica.bundles).containsExactly(first);
      replica.awaitComplaint("cannot reach the attestation service at 127.0.0.1:" + owner.port);
      assertThat(owner.audited("granted")).hasSize(1);

      owner.run("trust add --auth-scheme sasl").succeeded();
      service = owner.serve();
      assertThat(replica.awaitNewest(owner).serial()).isEqualTo(first.serial() + 1);
    }
    assertThat(Files.getPosixFilePermissions(BareReplica.sealedFile(state)))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
  }

  @Test
  void renewsBeforeTheCertificateEndsAndKeepsTheSerial() throws IOException {
    owner.run("trust set --certificate-lifetime 5s").succeeded();
    try (BareReplica replica = new BareReplica(enrolment, state)) {
      Holding first = replica.awaitNewest(owner);
      Owner.await().until(() -> replica.bundle().notAfter() > first.notAfter());
      assertThat(replica.bundle().serial()).isEqualTo(first.serial());
    }
  }

  @Test
  void waitsUntilItsMeasurementIsTrusted() throws IOException {
    owner.run("trust remove --measurement", BareReplica.measurement()).succeeded();
    String reason = "the measurement " + BareReplica.measurement() + " is not trusted";
    try (BareReplica replica = new BareReplica(enrolment, state)) {
      replica.awaitComplaint(reason);
      assertThat(replica.bundles).isEmpty();
      assertThat(owner.audited("refused").get(0)).contains(reason);
      assertThat(owner.run("status").out()).contains("zk1: refused: ", reason);

      owner.run("trust add --measurement", BareReplica.measurement()).succeeded();
      replica.awaitNewest(owner);
      assertThat(owner.status("zk1").get("problem").isJsonNull()).isTrue();
    }
  }

  @Test
  void replacesASealedFileThatIsEmptyCutAlteredOrAnotherClusters() throws IOException {
    provision();
    Path file = BareReplica.sealedFile(state);
    byte[] good = Files.readAllBytes(file);
    byte[] altered = good.clone();
    altered[good.length / 2] ^= 1;
    for (byte[] bad :
        List.of(new byte[0], Arrays.copyOf(good, 100), altered, foreignSealedFile())) {
      service.close();
      Files.write(file, bad);
      try (BareReplica replica = new BareReplica(enrolment, state)) {
        replica.awaitComplaint("cannot use the sealed file " + file);
        assertThat(replica.bundles).isEmpty();
        service = owner.serve();
        replica.awaitNewest(owner);
        Owner.await().until(() -> !Arrays.equals(Files.readAllBytes(file), bad));
      }
    }
  }

  @Test
  void writesASealedFileAgainThatWasDeleted() throws IOException {
    Holding first = provision();
    service.close();
    Path file = BareReplica.sealedFile(state);
    try (BareReplica replica = new BareReplica(enrolment, state)) {
      Files.delete(file);
      Owner.await().until(() -> Files.exists(file));
      assertThat(replica.bundles).containsExactly(first);
    }
    try (BareReplica replica = new BareReplica(enrolment, state)) {
      assertThat(replica.bundles).containsExactly(first);
    }
  }

  @Test
  void anOwnerFolderFromAnOldBackupTakesNoEpochAway() throws IOException {
    Path backup = Files.copy(owner.file(), dir.resolve("backup"));
    try (BareReplica replica = new BareReplica(enrolment, state)) {
      owner.run("keys rotate").succeeded();
      Holding rotated = replica.bundle();
      Files.move(backup, owner.file(), ATOMIC_MOVE);
      Owner.await().until(() -> owner.state().keyset().epochs().equals(rotated.epochs()));
      assertThat(replica.bundle()).isEqualTo(rotated);
    }
  }

  @Test
  void dismissesOnlyEpochsThatTheOwnerNeverMadeAndNeverMakesThem() throws IOException {
    provision();
    service.close();
    owner.run("keys rotate --skip zk1").succeeded();
    try (BareReplica replica = new BareReplica(enrolment, state)) {
      replica.supply.unknownEpoch(2);
      replica.supply.unknownEpoch(3);
      service = owner.serve();
      Owner.await().until(() -> !replica.dismissed.isEmpty());
      assertThat(replica.dismissed).containsExactly(3);
      assertThat(replica.bundle().epochs()).containsExactly(1, 2);

      owner.run("keys rotate").succeeded();
      assertThat(replica.bundle().writeEpoch()).isEqualTo(4);
    }
  }

  @Test
  void readsAnEnrolmentThatWindowsSaved() throws IOException {
    Files.writeString(enrolment, "\uFEFF" + Files.readString(enrolment).replace("\n", " \r\n"));
    assertThat(provision().epochs()).containsExactly(1);
  }

  @Test
  void refusesToStartWithAnUnusableEnrolment() throws IOException {
    String good = Files.readString(enrolment);
    assertRefused(good.replace("format=1", "format=2"), "has format 2");
    assertRefused(good.replace("ownerKey=", "ownerKey=0"), "damaged 'ownerKey'");
    assertRefused(good.substring(0, good.length() - 10), "no whole line 'credential=");
    assertRefused(good.replace("127.0.0.1:", "http://"), "is not an address");
    Files.delete(enrolment);
    assertThatThrownBy(this::provision).hasMessageContaining("there is no such file");
  }

  private void assertRefused(String content, String reason) throws IOException {
    Files.writeString(enrolment, content);
    assertThatThrownBy(this::provision)
        .isInstanceOf(ExplainedException.class)
        .hasMessageContaining(reason);
  }

  private Holding provision() throws IOException {
    return provision(owner, enrolment, state);
  }

  private byte[] foreignSealedFile() throws IOException {
    Owner other = Owner.init(dir.resolve("other"));
    Path otherState = dir.resolve("other-state");
    try (AttestationService unused = other.serve()) {
      provision(other, other.enrol("zk1"), otherState);
    }
    return Files.readAllBytes(BareReplica.sealedFile(otherState));
  }

  private static Holding provision(Owner owner, Path enrolment, Path state) throws IOException {
    try (BareReplica replica = new BareReplica(enrolment, state)) {
      Owner.await().until(() -> Files.exists(BareReplica.sealedFile(state)));
      return replica.awaitNewest(owner);
    }
  }
}
