package org.securekeeper.server.keys;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.base.UnavailableException;
import org.securekeeper.enclave.Backend;
import org.securekeeper.enclave.Enclave;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.enclave.Op;
import org.securekeeper.server.provision.Answer;
import org.securekeeper.server.provision.Enrolment;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Holding;
import org.securekeeper.server.provision.Protocol;
import org.securekeeper.server.provision.Request;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The replica's current bundle: in its sealed file, in memory, and in the pool's enclaves. Without
 * hardware the sealed form is as good as the keys, so it is only ever in direct buffers.
 */
final class SealedBundle {
  private static final Logger LOG = LoggerFactory.getLogger(SealedBundle.class);

  private final Backend backend;
  private final Enrolment enrolment;
  private final BundleListener sink;
  private final Reporter reporter;
  private final String measurement;
  private final Path stateDir;
  private final Path file;
  final Custodian custodian;
  private final Set<Integer> unknownEpochs = ConcurrentHashMap.newKeySet();
  volatile long confirmedUntil = System.nanoTime();

  private @Nullable ByteBuffer sealed;
  private Holding holding = Holding.NOTHING;
  private List<Integer> dismissed = List.of();
  private long boot;
  private boolean saved;
  private String diskProblem = "";
  private String waitingFor = "";

  SealedBundle(
      Backend backend, Enrolment enrolment, Path stateDir, BundleListener sink, Reporter reporter) {
    this.backend = backend;
    this.enrolment = enrolment;
    this.sink = sink;
    this.reporter = reporter;
    this.stateDir = stateDir;
    // One file for each measurement: after an upgrade, the old one is the way back.
    measurement = HexFormat.of().formatHex(backend.measurement());
    file = stateDir.resolve(measurement + ".sealed");
    boot = backend.boot();
    custodian = new Custodian(stateDir);
  }

  /** The file is a cache: if it is missing or unusable, the owner sends a new bundle. */
  void restore() {
    if (Files.notExists(file)) {
      LOG.info("There is no sealed file {}, so this replica needs a bundle from its owner", file);
      return;
    }
    try (Enclave enclave = Enclave.create(backend)) {
      adopt(enclave, PrivateFiles.read(file, Answer.MAX_BYTES));
      saved = true;
    } catch (IOException | EnclaveException e) {
      diskProblem = "cannot use the sealed file " + file + " (" + e.getMessage() + ")";
      LOG.error("This replica {}. A new bundle from the owner will replace it", diskProblem);
    }
  }

  /** Starts a guest that has ended. A new one cannot open the file, so the owner is asked again. */
  void followGuest() throws IOException {
    try {
      long now = backend.boot();
      if (now != boot) {
        LOG.warn("The guest had ended, and one runs again");
        lose();
        boot = now;
        restore();
      }
    } catch (UnavailableException e) {
      lose();
      throw new IOException(e.getMessage(), e);
    }
  }

  private void lose() {
    boot = 0;
    sealed = null;
    holding = Holding.NOTHING;
    sink.lose();
  }

  long boot() {
    return boot;
  }

  /** Starts an enclave for one attestation. It holds the current bundle, so refuses older ones. */
  Enclave newCandidate() {
    Enclave enclave = Enclave.create(backend);
    try {
      if (sealed != null) {
        enclave.call(Op.LOAD, sealed);
      }
      return enclave;
    } catch (RuntimeException e) {
      enclave.close();
      throw e;
    }
  }

  Request request(byte[] evidence) {
    return request(evidence, "");
  }

  /** The owner hears of one problem at a time, and of {@code other} last. */
  Request request(byte[] evidence, String other) {
    return new Request(
        Protocol.VERSION,
        HexFormat.of().formatHex(enrolment.clusterId()),
        enrolment.replica(),
        measurement,
        holding,
        unknownEpochs.stream().sorted().limit(Request.MAX_UNKNOWN_EPOCHS).toList(),
        Stream.of(diskProblem, custodian.problem())
            .filter(it -> !it.isEmpty())
            .findFirst()
            .orElse(other),
        evidence,
        reporter.report().get(),
        custodian.show(),
        holding.isAheadOf(Instant.now()),
        reporter.duty().get(),
        Optional.empty());
  }

  void install(Enclave candidate, Answer answer) throws IOException {
    ByteBuffer grant = ByteBuffer.allocateDirect(answer.grant().length).put(answer.grant()).flip();
    adopt(candidate, candidate.call(Op.INSTALL, grant));
    reporter.lastSeen().accept(answer.lastSeen());
    saved = false;
    save();
    custodian.take(answer);
    unknownEpochs.addAll(answer.dismissed());
    dismiss(answer.dismissed());
  }

  /** Writes the file unless it is there. On a full disk the replica serves on from memory. */
  void save() {
    custodian.save();
    if (sealed == null || (saved && Files.exists(file))) {
      return;
    }
    try {
      PrivateFiles.createFolder(stateDir);
      PrivateFiles.write(file, sealed);
      saved = true;
      diskProblem = "";
    } catch (IOException e) {
      String problem = "cannot save the sealed file " + file;
      if (!diskProblem.startsWith(problem)) {
        diskProblem = problem + ": " + e;
        LOG.error(
            "This replica {}. It serves and keeps trying, but a restart would need the owner",
            diskProblem);
      }
    }
  }

  /** Any thread may call this. Returns whether the epoch is news. */
  boolean noteUnknown(int epoch) {
    return unknownEpochs.size() < Request.MAX_UNKNOWN_EPOCHS && unknownEpochs.add(epoch);
  }

  void dismiss(List<Integer> epochs) {
    if (!dismissed.containsAll(epochs)) {
      LOG.warn("The owner has no epochs {}: payloads that name them count as damaged", epochs);
      dismissed = epochs;
      sink.dismiss(epochs);
    }
  }

  /** Tells operators, once for each reason, why no new bundle comes. */
  void waiting(String reason) {
    String whole = diskProblem.isEmpty() ? reason : reason + "; " + diskProblem;
    if (!whole.equals(waitingFor)) {
      waitingFor = whole;
      sink.waiting(whole);
      LOG.warn("{}: {}", sealed == null ? "No bundle yet" : "The bundle is not renewed", whole);
    }
  }

  void ownerAnswered(Answer answer) {
    reporter.lastSeen().accept(answer.lastSeen());
    waitingFor = "";
    // A standby sends no heartbeat.
    if (answer.heartbeat().length > 0) {
      confirmedUntil = System.nanoTime() + Exchange.POLL.multipliedBy(10).toNanos();
    }
  }

  private void adopt(Enclave enclave, ByteBuffer candidate) throws IOException {
    FieldReader facts = new FieldReader(enclave.call(Op.LOAD, candidate));
    if (!Arrays.equals(facts.bytes(), enrolment.clusterId())
        || !Arrays.equals(facts.bytes(), enrolment.ownerKey())) {
      throw new IOException("it is of another cluster than the enrolment");
    }
    // An enclave takes the head alone, so only this cut gets past it.
    if (Integer.BYTES + candidate.getInt(0) == candidate.remaining()) {
      throw new IOException("it is cut short");
    }
    holding = Holding.read(facts);
    facts.i32(); // Whether there is an access policy.
    Founding founding = facts.remaining() == 0 ? null : Founding.decode(facts.bytes());
    sealed = candidate;
    unknownEpochs.clear();
    dismissed = List.of();
    sink.install(candidate.duplicate(), holding, founding);
    LOG.info(
        "Bundle {} is in use until {}, and writes epoch {}",
        holding.serial(),
        Instant.ofEpochSecond(holding.notAfter()),
        holding.writeEpoch());
  }
}
