package org.securekeeper.owner;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.Main;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Cli;

/** Owner commands that die, collide or run out of disk. */
class CrashTest {
  @TempDir Path dir;

  /** Runs commands until it is killed, and prints each name whose issue was confirmed. */
  static final class BusyOwner {
    public static void main(String[] args) {
      Owner owner = new Owner(Path.of(args[0]));
      for (int i = 0; ; i++) {
        String name = args[1] + i;
        owner.run("client issue --name", name, "--out", owner.dir.resolveSibling(name)).succeeded();
        System.out.println(name);
        owner.run("client revoke --name", name).succeeded();
      }
    }
  }

  @Test
  void theFolderIsWholeAtEveryMomentAndLosesNoConfirmedChange() throws Exception {
    Owner owner = Owner.init(dir.resolve("owner"));
    OwnerFolder folder = OwnerFolder.open(owner.dir);
    List<String> confirmed = new ArrayList<>();
    try (Child one = busy(owner, "a");
        Child two = busy(owner, "b")) {
      // What a reader finds at some moment is what a crash at that moment would leave.
      for (long serial = 0; Math.min(one.out().lines().count(), two.out().lines().count()) < 5; ) {
        assertThat(one.process().isAlive() && two.process().isAlive())
            .as(one.err() + two.err())
            .isTrue();
        for (int i = 0; i < 50; i++) {
          OwnerState state = folder.read();
          assertThat(state.serial()).isGreaterThanOrEqualTo(serial);
          serial = state.serial();
        }
      }
      for (Child child : List.of(one, two)) {
        child.close();
        confirmed.addAll(child.out().lines().toList());
      }
    }
    assertThat(owner.state().clients().names()).containsAll(confirmed);
    long revoked =
        owner.run("client list").out().lines().filter(line -> line.contains("revoked")).count();
    assertThat(owner.state().keyset().epochs()).hasSize(1 + (int) revoked);
    owner.run("keys rotate").succeeded();
  }

  @Test
  void anotherProcessWaitsForTheLock() throws Exception {
    Owner owner = Owner.init(dir.resolve("owner"));
    OwnerFolder folder = OwnerFolder.open(owner.dir);
    long before = owner.state().serial();
    int changes = 0;
    try (Child other = Cli.spawn("trust", "add", "--auth-scheme", "sasl", "--owner", owner.dir)) {
      // This process is inside a change nearly all the time, and would overwrite the other's.
      while (other.process().isAlive()) {
        byte[] measurement = ByteBuffer.allocate(32).putInt(++changes).array();
        folder.update(
            "test",
            state -> {
              state.trustMeasurement(measurement);
              LockSupport.parkNanos(100_000_000);
            });
        Thread.sleep(1);
      }
      other.finish("").succeeded();
    }
    assertThat(owner.state().authSchemes()).containsExactly("sasl");
    assertThat(owner.state().serial()).isEqualTo(before + changes + 1);
  }

  @Test
  void aWriteThatIsCutShortChangesNothing() throws Exception {
    Owner owner = Owner.init(dir.resolve("owner"));
    byte[] before = Files.readAllBytes(owner.file());
    ProcessBuilder command = Cli.command("keys", "rotate", "--owner", owner.dir);
    command.command().addAll(0, List.of("prlimit", "--fsize=" + before.length / 2));
    assertThat(Child.run(command).failed().err()).contains("cannot write " + owner.file());
    assertThat(owner.file()).hasBinaryContent(before);
    owner.run("keys rotate").succeeded();
  }

  @Test
  void whatACrashLeavesBehindDoesNoHarm() throws IOException {
    Path folder = Files.createDirectory(dir.resolve("owner"));
    Files.createFile(folder.resolve("lock"));
    Files.createFile(folder.resolve("audit.log"));
    Path draft = Files.writeString(folder.resolve(".owner.json123.unfinished"), "{\"format\":");
    Owner owner = Owner.init(folder);
    assertThat(draft).doesNotExist();

    owner.enrol("zk1");
    Files.writeString(folder.resolve("replicas/zk1.json"), "{\"format\":1,");
    Files.writeString(folder.resolve("audit.log"), "{\"time\":", StandardOpenOption.APPEND);
    assertThat(owner.status("zk1").get("serial").isJsonNull()).isTrue();
    owner.run("replica remove --name zk1").succeeded();
    assertThat(Files.readAllLines(folder.resolve("audit.log")))
        .anyMatch(line -> line.matches("\\{\"time\":\"[^{]*replica remove zk1.*"));
  }

  private static Child busy(Owner owner, String prefix) throws IOException {
    ProcessBuilder command = Cli.command(owner.dir, prefix);
    Collections.replaceAll(command.command(), Main.class.getName(), BusyOwner.class.getName());
    return Child.start(command);
  }
}
