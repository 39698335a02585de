package org.securekeeper.owner;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.cluster.Outcome;

/** Provisioning by an owner who stays offline. */
class FileExchangeTest {
  @TempDir Path dir;

  private Owner owner;
  private Path state;
  private Path request;
  private Path answer;
  private BareReplica replica;

  @BeforeEach
  void startReplica() throws IOException {
    owner = Owner.init(dir.resolve("owner"));
    owner
        .run("replica add --name zk1 --host localhost --out", dir.resolve("enrolment"))
        .succeeded();
    state = dir.resolve("state");
    request = dir.resolve("request");
    answer = dir.resolve("answer");
    Files.createFile(request);
    replica = new BareReplica(dir.resolve("enrolment"), state);
    fetchNextRequest();
  }

  @AfterEach
  void stopReplica() {
    replica.close();
  }

  @Test
  void provisionsAndRotatesAsTheManualSays() throws IOException {
    replica.awaitComplaint("must run 'securekeeper provision' on " + state.resolve("request"));
    round();
    assertThat(replica.bundle().epochs()).containsExactly(1);

    assertThat(owner.run("keys rotate --timeout 0").failed().err()).contains("saved", "zk1");
    round();
    assertThat(replica.bundle().epochs()).containsExactly(1, 2);
    assertThat(replica.bundle().writeEpoch()).isEqualTo(1);

    owner.run("provision --record-only --request", request).succeeded();
    assertThat(owner.run("keys rotate --timeout 0").out()).contains("Stage 2 of 2");
    round();
    assertThat(replica.bundle().writeEpoch()).isEqualTo(2);
  }

  @Test
  void grantsARequestOnceAndKeepsTheAnswerThatIsStillToBeDelivered() throws IOException {
    provision().succeeded();
    assertThat(provision().failed().err()).contains("may be a replay");
    assertThat(owner.audited("granted")).hasSize(1);
    deliver();
    assertThat(replica.bundles).hasSize(1);
  }

  @Test
  void recoversFromALostAnswer() throws IOException {
    provision().succeeded();
    Files.delete(answer);
    assertThat(provision().failed().err()).contains("has the challenge for its next request");
    deliver();
    assertThat(replica.bundles).isEmpty();
    round();
    assertThat(replica.bundles).hasSize(1);
  }

  @Test
  void recoversFromARestartBetweenRequestAndAnswer() throws IOException {
    provision().succeeded();
    replica.close();
    replica = new BareReplica(dir.resolve("enrolment"), state);
    fetchNextRequest();
    deliver();
    replica.awaitComplaint("was not for the current request");
    round();
    assertThat(replica.bundles).hasSize(1);
  }

  @Test
  void waitsForTheRestOfAnAnswerThatIsBeingCopied() throws IOException {
    provision().succeeded();
    Files.write(state.resolve("answer"), Arrays.copyOf(Files.readAllBytes(answer), 200));
    replica.awaitComplaint("cut short");
    deliver();
    assertThat(replica.bundles).hasSize(1);
  }

  @Test
  void theSameRequestPassesOnceItsMeasurementIsTrusted() throws IOException {
    owner.run("trust remove --skip zk1 --measurement", BareReplica.measurement()).succeeded();
    assertThat(provision().failed().err()).contains("is not trusted", "the same request will do");
    assertThat(answer).doesNotExist();
    owner.run("trust add --measurement", BareReplica.measurement()).succeeded();
    round();
    assertThat(replica.bundles).hasSize(1);
  }

  @Test
  void refusesWrongFilesAndOverwritesNothing() throws IOException {
    byte[] secrets = Files.readAllBytes(owner.file());
    assertThat(owner.run("provision --request", request, "--out", owner.file()).failed().err())
        .contains("holds something else");
    assertThat(owner.file()).hasBinaryContent(secrets);

    Owner other = Owner.init(dir.resolve("other"));
    assertThat(other.run("provision --request", request, "--out", answer).failed().err())
        .contains("is not enrolled");
    Files.writeString(request, "not a request");
    assertThat(provision().failed().err()).contains("Copy it from the replica again");
    assertThat(answer).doesNotExist();
  }

  private void round() throws IOException {
    provision().succeeded();
    deliver();
  }

  private Outcome provision() {
    return owner.run("provision --request", request, "--out", answer);
  }

  private void deliver() throws IOException {
    Files.move(answer, state.resolve("answer"), ATOMIC_MOVE);
    fetchNextRequest();
  }

  private void fetchNextRequest() throws IOException {
    Path offered = state.resolve("request");
    Owner.await().until(() -> Files.exists(offered) && Files.mismatch(offered, request) >= 0);
    Files.copy(offered, request, REPLACE_EXISTING);
  }
}
