package org.securekeeper.admin.owner;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.evidence.TestEnclave;
import org.securekeeper.server.provision.Custody;
import org.securekeeper.server.provision.Duty;
import org.securekeeper.server.provision.Enrolment;
import org.securekeeper.server.provision.Holding;
import org.securekeeper.server.provision.LedgerReport;
import org.securekeeper.server.provision.Protocol;
import org.securekeeper.server.provision.Request;

/** An owner's folder, with replicas that exist only as their requests. */
final class TestOwner {
  final Path dir;
  final OwnerFolder folder;
  final List<String> progress = new ArrayList<>();

  int version = Protocol.VERSION;
  Optional<LedgerReport> ledger = Optional.empty();
  byte[] receipt = new byte[0];
  byte[] heartbeat = new byte[0];
  byte[] deposit = new byte[0];
  int offset;
  boolean idle;
  int fullness;
  String ledgerObstacle = "";

  TestOwner(Path dir, String... replicas) throws IOException {
    this.dir = dir;
    byte[] measurement = HexFormat.of().parseHex(TestEnclave.MEASUREMENT);
    folder =
        OwnerFolder.init(
            dir.resolve("owner"),
            false,
            null,
            state -> {
              state.trustMeasurement(measurement);
              state.setPolicy(Policy.NONE);
            });
    for (String name : replicas) {
      Enrolments.add(folder, name, List.of(name + ".example.org"), null, dir.resolve(name));
    }
  }

  /** As if the whole folder came from a backup, so that it has seen no later receipt. */
  void restoreWhole(byte[] state) throws IOException {
    Files.write(folder.stateFile(), state);
    Files.move(
        folder.path().resolve("receipts"), Files.createTempDirectory(dir, "").resolve("lost"));
  }

  Enrolment enrolment(String replica) {
    return Enrolment.read(dir.resolve(replica));
  }

  /** A rollout that does not wait: a replica that is behind fails it at once. */
  Rollout rollout(String... skipped) {
    return new Rollout(folder, Duration.ZERO, List.of(skipped), progress::add);
  }

  /** What a replica holds once it has the newest bundle. */
  Holding newest() throws IOException {
    OwnerState state = folder.read();
    long now = Instant.now().getEpochSecond();
    return new Holding(
        state.serial(), now, now + 86_400, state.keyset().writeEpoch(), state.keyset().epochs());
  }

  void catchUp(String replica) throws IOException {
    Provisioning.record(folder, request(replica, newest(), List.of(), new byte[0]));
  }

  /** An enclave of this cluster that answers the enrolment's challenge. */
  TestEnclave enclave(String replica) throws Exception {
    TestEnclave enclave = new TestEnclave();
    enclave.ownerKey = enrolment(replica).ownerKey();
    enclave.nonce = enrolment(replica).firstNonce();
    return enclave;
  }

  Path request(String replica, Holding held, List<Integer> unknownEpochs, TestEnclave enclave)
      throws Exception {
    return request(replica, held, unknownEpochs, enclave.softwareEvidence());
  }

  Path request(String replica, Holding held, List<Integer> unknownEpochs, byte[] evidence)
      throws IOException {
    Enrolment enrolment = enrolment(replica);
    String cluster = HexFormat.of().formatHex(enrolment.clusterId());
    Request request =
        new Request(
            version,
            cluster,
            replica,
            TestEnclave.MEASUREMENT,
            held,
            unknownEpochs,
            "",
            evidence,
            ledger,
            new Custody(receipt, heartbeat, deposit.length, offset, piece()),
            false,
            new Duty(idle ? "" : "follower", 2181, ledgerObstacle, fullness),
            Optional.empty());
    Path file = dir.resolve(replica + ".request");
    PrivateFiles.write(file, ByteBuffer.wrap(request.encode()), enrolment.credential());
    return file;
  }

  private byte[] piece() {
    return Arrays.copyOfRange(
        deposit, offset, Math.min(deposit.length, offset + Custody.PIECE_BYTES));
  }
}
