package org.securekeeper.admin.doctor;

import static java.util.Objects.requireNonNull;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.apache.commons.io.file.PathUtils;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.LocalMachine;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.Rollout;
import org.securekeeper.enclave.Backend;
import org.securekeeper.enclave.Enclave;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.enclave.Fault;
import org.securekeeper.enclave.Op;
import org.securekeeper.evidence.Check;
import org.securekeeper.evidence.CollateralSource;
import org.securekeeper.evidence.Evidence;
import org.securekeeper.evidence.EvidenceRefusedException;
import org.securekeeper.evidence.EvidenceVerifier;
import org.securekeeper.evidence.QuotedPlatform;
import org.securekeeper.evidence.TrustPolicy;

/** One enclave's life, and then one replica's, under an owner that is thrown away. */
@SuppressWarnings("try") // ZooKeeper's close may be interrupted, which ends the trial too.
final class Trial implements Closeable {
  private static final int HEAP_MIB = 16;
  private static final int VALUE_KIB = 512;
  private static final String COLLATERAL_FIX =
      "Name a folder or a service with --collateral; `securekeeper collateral fetch` fills a folder.";

  private final Backend backend;
  private final Report report;
  private final Optional<String> collateral;
  private final byte[] ownerKey = random(32);
  private final byte[] nonce = random(32);
  private final byte[] value = random(VALUE_KIB << 10);

  // Each is set by one step for those after it.
  private @Nullable Enclave enclave;
  private @Nullable Evidence evidence;
  private @Nullable LocalMachine machine;
  private @Nullable String instance;
  private QuotedPlatform.@Nullable Patches patches;
  private @Nullable Path dir;
  private @Nullable LocalCluster cluster;
  private String node = "";

  Trial(Backend backend, @Nullable String collateral, Report report) {
    this.backend = backend;
    this.report = report;
    this.collateral = Optional.ofNullable(collateral).or(LocalMachine::cachingService);
  }

  void run() throws InterruptedException {
    String publicKey =
        unlessHardware(
            backend.hasGuest()
                ? "root can read the seal key"
                : "anyone can work out this backend's seal key");
    report.step("start an enclave", unlessHardware("the host can read its memory"), this::start);
    report.step(
        "grow its heap",
        unlessHardware(
            backend.hasGuest() ? "it is an ordinary process" : "no SGX2 instruction runs"),
        this::growHeap);
    report.step("make a quote", unlessHardware("no CPU signs this evidence"), this::quote);
    report.step("verify the quote", unlessHardware("anyone could have made it up"), this::verify);
    if (patches != null
        && !(patches.status().equals("UpToDate") && patches.advisories().isEmpty())) {
      report.note("An owner refuses this machine by default. " + patches.advice());
    }
    report.step("get keys and seal them", publicKey, this::provision);
    report.step("serve a client", "", this::serve);
    report.step("unseal the keys", publicKey, this::unseal);
  }

  @Override
  public void close() throws IOException {
    if (enclave != null) {
      enclave.close();
    }
    if (cluster != null) {
      cluster.close();
    }
    if (dir != null && report.passed()) {
      PathUtils.deleteDirectory(dir);
    } else if (dir != null) {
      report.note(
          "The trial's logs and keys are left in " + dir + ". Delete it when you are done.");
    }
  }

  private String unlessHardware(String reason) {
    return backend.isolates() ? "" : reason;
  }

  private String start() {
    enclave = Enclave.create(backend);
    return "its measurement is " + measurement();
  }

  /** The enclave copies an input into its heap before it finds that this is no sealed file. */
  private String growHeap() {
    try {
      requireNonNull(enclave).call(Op.LOAD, ByteBuffer.allocateDirect(HEAP_MIB << 20));
    } catch (EnclaveException refusal) {
      if (refusal.fault() == Fault.DEAD) {
        throw new CommandException(
            "The enclave died as it took %d MiB. Give %s."
                .formatted(
                    HEAP_MIB,
                    backend.hasGuest()
                        ? "the guest more memory"
                        : "SGX more memory, in the firmware or the container's limits"),
            refusal);
      }
      return "it took " + HEAP_MIB + " MiB";
    }
    throw new CommandException("The enclave took zeros for a sealed file. Report this.");
  }

  private String quote() throws EvidenceRefusedException {
    evidence = Evidence.parse(requireNonNull(enclave).attest(ownerKey, nonce));
    if (!backend.isolates()) {
      return "";
    }
    if (backend == Backend.NITRO) {
      instance = QuotedPlatform.idOf(evidence);
      report.withhold(instance);
      return "the Nitro Secure Module signed a document";
    }
    machine = LocalMachine.of(evidence);
    report.withhold(machine.platform().id());
    return "the platform's family (FMSPC) is " + machine.platform().fmspc();
  }

  private String verify() throws EvidenceRefusedException {
    if (instance != null) {
      verify(TrustPolicy.forHardware().withPlatforms(List.of(instance)), CollateralSource.none());
      return "its chain is current, and its PCRs are the image's";
    }
    if (machine == null) {
      verify(TrustPolicy.insecureAllowSoftware(), CollateralSource.none());
      return "";
    }
    String location =
        collateral.orElseThrow(
            () -> new CommandException("No source of collateral is known. " + COLLATERAL_FIX));
    try {
      patches = machine.patches(location);
    } catch (EvidenceRefusedException e) {
      if (e.check() != Check.COLLATERAL) {
        throw e;
      }
      throw new CommandException(e.getMessage() + ". " + COLLATERAL_FIX, e);
    }
    verify(machine.trustedBy(TrustPolicy.forHardware(), patches), CollateralSource.parse(location));
    return "the status is %s, with the advisories %s, at TCB evaluation %d"
        .formatted(patches.status(), patches.advisories(), patches.evaluation());
  }

  private void verify(TrustPolicy policy, CollateralSource source) throws EvidenceRefusedException {
    new EvidenceVerifier(policy.withMeasurements(List.of(measurement())), source)
        .verify(requireNonNull(evidence), ownerKey, nonce);
  }

  private String provision() throws IOException, InterruptedException {
    dir = Files.createTempDirectory("securekeeper-doctor-");
    ClusterOptions options = ClusterOptions.in(dir).backend(backend).quickStart();
    collateral.ifPresent(options::collateral);
    cluster = LocalCluster.start(options);
    return "a replica passed an owner's checks";
  }

  private String serve() throws IOException, InterruptedException, KeeperException {
    try (ZooKeeper client = requireNonNull(cluster).connect()) {
      node = client.create("/trial-", value, OPEN_ACL_UNSAFE, CreateMode.PERSISTENT_SEQUENTIAL);
      readBack(client);
    }
    return "ZooKeeper's own client wrote and read a sequential node of " + VALUE_KIB + " KiB";
  }

  private String unseal() throws IOException, InterruptedException, KeeperException {
    LocalCluster running = requireNonNull(cluster);
    // With the ledger on, a restart needs the owner, and would not show that keys were unsealed.
    OwnerFolder owner = OwnerFolder.open(running.ownerDir());
    new Rollout(owner, Duration.ofMinutes(2), List.of(), step -> {}).disableLedger();
    running.stopAttestationService();
    running.replica(1).restart();
    try (ZooKeeper client = running.connect()) {
      readBack(client);
    }
    return "the replica restarted without its owner, and served that node again";
  }

  private void readBack(ZooKeeper client) throws InterruptedException, KeeperException {
    if (!Arrays.equals(client.getData(node, false, null), value)) {
      throw new CommandException("The node came back changed. Report this.");
    }
  }

  private String measurement() {
    return HexFormat.of().formatHex(backend.measurement());
  }

  private static byte[] random(int length) {
    byte[] bytes = new byte[length];
    new SecureRandom().nextBytes(bytes);
    return bytes;
  }
}
