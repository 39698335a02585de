package org.securekeeper.owner;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A backup from before a revocation, against replicas with real enclaves. */
class OldFolderTest {
  private static final String FORKED = "that the owner's folder lacks";

  @TempDir Path dir;
  private Owner owner;
  private Path first;
  private Path second;
  private Path backup;

  @BeforeEach
  void backUpAndThenRevoke() throws IOException {
    owner = Owner.init(dir.resolve("owner"));
    first = owner.enrol("zk1");
    owner.run("client issue --name thief --out", dir.resolve("thief")).succeeded();
    second = owner.enrol("zk2");
    backup = Files.copy(owner.file(), dir.resolve("backup"));
    owner.run("client revoke --name thief --skip zk1,zk2").succeeded();
  }

  @Test
  void provisionsNobodyAfterSixMoreChangesUntilTheOwnerOverrules() throws IOException {
    Files.copy(backup, owner.file(), REPLACE_EXISTING);
    makeSixChanges();
    try (var unused = owner.serve();
        BareReplica empty = new BareReplica(second, dir.resolve("zk2"))) {
      empty.awaitComplaint(FORKED);
      assertThat(owner.run("status --check").failed().out()).contains(FORKED);
      assertThat(owner.run("history check").failed().out()).contains("client revoke thief");

      assertThat(owner.run("client revoke --name thief").failed().err()).contains("is saved");
      assertThat(owner.run("history overrule").failed().err()).contains("--yes");
      assertThat(owner.run("history overrule --yes").failed().err()).contains("--lose-keys");
      assertThat(empty.bundles).isEmpty();

      owner.run("history overrule --yes --lose-keys").succeeded();
      assertThat(empty.awaitNewest(owner).epochs()).as("2 is the lost one").containsExactly(1, 3);
      assertThat(owner.run("history check").succeeded().err()).isEmpty();
    }
  }

  @Test
  void aStandbyHearsTheOtherReplicasBeforeItProvisionsAnEmptyOne() throws IOException {
    try (var unused = owner.serve();
        BareReplica replica = new BareReplica(first, dir.resolve("zk1"))) {
      replica.awaitNewest(owner);
      Owner.await().until(() -> Files.exists(BareReplica.sealedFile(dir.resolve("zk1"))));
    }
    Files.delete(BareReplica.sealedFile(dir.resolve("zk1")));
    Path lost = Files.move(owner.dir, dir.resolve("lost"));
    Files.createDirectory(owner.dir);
    Files.copy(backup, owner.file());
    makeSixChanges();

    try (BareReplica empty = new BareReplica(second, dir.resolve("zk2"));
        BareReplica teller = new BareReplica(first, dir.resolve("zk1"))) {
      empty.awaitComplaint("cannot reach");
      teller.awaitComplaint("cannot reach");
      try (var unused = owner.serve()) {
        empty.awaitComplaint(FORKED);
        teller.awaitComplaint(FORKED);
        assertThat(empty.bundles).isEmpty();
      }
      Files.move(owner.dir, dir.resolve("abandoned"));
      Files.move(lost, owner.dir);
      owner.run("trust add --auth-scheme sasl").succeeded();
      try (var unused = owner.serve()) {
        assertThat(empty.awaitNewest(owner).epochs()).containsExactly(1, 2);
      }
    }
  }

  private void makeSixChanges() {
    for (int hours = 1; hours <= 6; hours++) {
      owner.run("trust set --certificate-lifetime", hours + "h").succeeded();
    }
  }
}
