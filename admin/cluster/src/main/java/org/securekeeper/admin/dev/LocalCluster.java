package org.securekeeper.admin.dev;

import static org.securekeeper.admin.dev.FreePorts.LOOPBACK;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.AfterCrash;
import org.securekeeper.admin.owner.AttestationService;
import org.securekeeper.admin.owner.ClientFolder;
import org.securekeeper.admin.owner.Enrolments;
import org.securekeeper.admin.owner.Issuer;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.owner.Rollout;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.enclave.Backend;
import org.securekeeper.evidence.EvidenceRefusedException;
import org.securekeeper.evidence.QuotedPlatform;
import org.securekeeper.evidence.TcbList;
import org.securekeeper.server.SecureKeeperMain;

/**
 * SecureKeeper replicas on this machine, with their owner and its attestation service. Keys reach
 * the enclaves just as in production; only the owner's trust in the current build and machine is
 * automatic.
 */
public final class LocalCluster extends Cluster {
  private final Backend backend;
  private final int servicePort;
  private @Nullable AttestationService service;

  private LocalCluster(ClusterOptions options) throws IOException {
    super(options, "securekeeper", true, SecureKeeperMain.class);
    backend = options.backend;
    servicePort = FreePorts.outside(replica(1).port(), replicas().size());
  }

  /** Writes the cluster's files and starts the attestation service, but no replica. */
  public static LocalCluster open(ClusterOptions options) throws IOException, InterruptedException {
    options.backend.requireAvailable();
    LocalCluster cluster = new LocalCluster(options);
    cluster.orClose(() -> cluster.prepare(options));
    return cluster;
  }

  /** Returns once all replicas serve. */
  public static LocalCluster start(ClusterOptions options)
      throws IOException, InterruptedException {
    LocalCluster cluster = open(options);
    cluster.orClose(cluster::startAll);
    return cluster;
  }

  public Backend backend() {
    return backend;
  }

  /** What owner commands take as {@code --owner}. */
  public Path ownerDir() {
    return dir().resolve("owner");
  }

  /** Brings the service back after {@link #stopAttestationService}, on the same port. */
  public synchronized void startAttestationService() throws IOException, InterruptedException {
    if (service == null) {
      service =
          AttestationService.start(OwnerFolder.open(ownerDir()), FreePorts.address(servicePort));
    }
  }

  public synchronized void stopAttestationService() {
    if (service != null) {
      service.close();
      service = null;
    }
  }

  @Override
  void stopServices() {
    stopAttestationService();
  }

  @Override
  void issue(String name, Path out) throws IOException {
    new Issuer(OwnerFolder.open(ownerDir()), ClientFolder.LIFETIME, true).issue(name, out, "");
  }

  private void prepare(ClusterOptions options) throws IOException, InterruptedException {
    OwnerFolder owner =
        OwnerFolder.exists(ownerDir())
            ? OwnerFolder.open(ownerDir())
            : OwnerFolder.init(
                ownerDir(), backend.isolates(), null, state -> openUp(state, options));
    owner.update("trust this build", state -> state.trustMeasurement(backend.measurement()));
    if (backend == Backend.SGX) {
      trustThisMachine(owner, options.collateral);
    } else if (backend == Backend.NITRO) {
      trustThisInstance(owner);
    }
    chooseLedger(owner, options);
    new Issuer(owner, ClientFolder.LIFETIME, true).keepCurrent(CLIENT_NAME, client().dir());
    for (Replica replica : replicas()) {
      Path enrolment = replica.dir().resolve("enrolment");
      Map<String, String> config = new LinkedHashMap<>();
      config.put("securekeeper.backend", backend.label());
      config.put("securekeeper.stateDir", replica.stateDir().toString());
      config.put("securekeeper.enrolment", enrolment.toString());
      config.put("securekeeper.attestationService", LOOPBACK + ":" + servicePort);
      Optional.ofNullable(backend.guestSetup().image())
          .ifPresent(image -> config.put("securekeeper.image", image.toAbsolutePath().toString()));
      Optional.ofNullable(backend.guestSetup().socket())
          .ifPresent(
              path -> config.put("securekeeper.guestSocket", path.toAbsolutePath().toString()));
      configure(replica, config);
      Files.deleteIfExists(enrolment);
      Enrolments.add(owner, "replica-" + replica.id(), HOSTS, null, enrolment);
    }
    startAttestationService();
  }

  private static void chooseLedger(OwnerFolder owner, ClusterOptions options)
      throws IOException, InterruptedException {
    OwnerState before = owner.read();
    if (Boolean.FALSE.equals(options.ledger)) {
      // No replica runs yet, so none is waited for.
      new Rollout(owner, Duration.ZERO, before.roster().names(), step -> {}).disableLedger();
    } else if (options.ledger != null || !before.hasChosenLedger()) {
      owner.update("ledger enable", OwnerState::enableLedger);
    }
    AfterCrash choice =
        Optional.ofNullable(options.afterCrash).or(before::afterCrash).orElse(AfterCrash.WITNESS);
    owner.update("after-crash " + choice, state -> state.setAfterCrash(choice));
  }

  /** Every client has the whole tree, and this machine passes with whatever its cache serves. */
  private static void openUp(OwnerState state, ClusterOptions options) {
    if (Boolean.FALSE.equals(options.ledger)) {
      state.disableLedger();
    }
    state.setPolicy(Policy.NONE);
    state.setTrust(state.trust().withTcbList(TcbList.STANDARD).withMinTcbEvaluation(0));
  }

  private void trustThisInstance(OwnerFolder owner) throws IOException {
    List<String> instance = List.of(LocalMachine.id(backend));
    owner.update(
        "trust this machine", state -> state.setTrust(state.trust().withPlatforms(instance)));
    // The replica's own guest needs the CPUs and the memory that this process's has.
    backend.endGuest();
  }

  private static void trustThisMachine(OwnerFolder owner, @Nullable String chosen)
      throws IOException {
    String collateral =
        Optional.ofNullable(chosen)
            .or(owner.read()::collateral)
            .or(LocalMachine::cachingService)
            .orElseThrow(
                () ->
                    new CommandException(
                        "The quote provider's settings name no caching service. Set pccs_url in"
                            + " /etc/sgx_default_qcnl.conf."));
    LocalMachine machine = LocalMachine.quote();
    try {
      QuotedPlatform.Patches patches = machine.patches(collateral);
      owner.update(
          "trust this machine",
          state -> {
            state.setCollateral(collateral);
            state.setTrust(machine.trustedBy(state.trust(), patches));
          });
    } catch (EvidenceRefusedException e) {
      throw new CommandException("This machine's quote is refused: " + e.getMessage(), e);
    }
  }
}
