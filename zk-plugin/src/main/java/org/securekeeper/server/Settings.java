package org.securekeeper.server;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.Stream;
import org.securekeeper.base.ExplainedException;
import org.securekeeper.enclave.Backend;
import org.securekeeper.enclave.GuestSetup;
import org.securekeeper.enclave.HostLimits;
import org.securekeeper.server.config.OwnKeys;

/**
 * The {@code securekeeper.*} keys of zoo.cfg.
 *
 * @param backend the label of a {@link Backend}
 * @param stateDir holds sealed files and the offline exchange
 * @param enrolment the file that {@code replica add} wrote
 * @param attestationService {@code host:port}, in place of the enrolment's
 * @param trailDir in place of a folder in dataDir
 */
public record Settings(
    String backend,
    Path stateDir,
    Path enrolment,
    Optional<String> attestationService,
    int clientsPerEnclave,
    int warmEnclaves,
    int maxEnclaves,
    Duration handshakeTimeout,
    long modelledEcallCycles,
    int ledgerMaxNodes,
    Optional<Path> trailDir,
    GuestSetup guest) {

  private static final int SHARED = 256;
  private static final int LEAST_WARM = 4;

  /** What fits the heap of the enclave's image. */
  private static final int USUAL_NODES = 4_000_000;

  private static final List<String> BACKENDS =
      Stream.of(Backend.values()).map(Backend::label).toList();
  private static final List<String> KEYS =
      List.of(
          "backend",
          "stateDir",
          "enrolment",
          "attestationService",
          "clientsPerEnclave",
          "warmEnclaves",
          "maxEnclaves",
          "handshakeTimeoutMs",
          "modelledEcallCycles",
          "image",
          "guestCpus",
          "guestMemoryMiB",
          "guestSocket",
          "ledgerMaxNodes",
          "trailDir");

  /**
   * Reads the system properties that ZooKeeper makes of keys that it does not know.
   *
   * @throws ExplainedException if a key is unknown, missing or out of range
   */
  public static Settings from(Properties properties) {
    OwnKeys keys = new OwnKeys(properties, KEYS);
    String backend = keys.required("backend", "one of " + BACKENDS).toLowerCase(Locale.ROOT);
    if (!BACKENDS.contains(backend)) {
      throw new ExplainedException(
          "securekeeper.backend is '" + backend + "': set it to one of " + BACKENDS);
    }
    int shared = (int) keys.number("clientsPerEnclave", usualSharing(backend, keys), 1, 4096);
    // On hardware the default gives way to the host's limits; the start checks a chosen number.
    long room = backend.equals("sgx") ? HostLimits.local().room(shared).enclaves() : Long.MAX_VALUE;
    int max = (int) keys.number("maxEnclaves", Math.max(1, Math.min(4096, room)), 1, 1_000_000);
    int warm = Math.min(max, Math.max(LEAST_WARM, 32 / shared));
    Path stateDir = keys.path("stateDir", "a folder outside dataDir, for the sealed keys");
    return new Settings(
        backend,
        stateDir,
        keys.path("enrolment", "the file that 'securekeeper replica add' wrote"),
        keys.optional("attestationService"),
        shared,
        (int) keys.number("warmEnclaves", warm, 1, max),
        max,
        Duration.ofMillis(keys.number("handshakeTimeoutMs", 10_000, 1, 3_600_000)),
        keys.number("modelledEcallCycles", 0, 0, 1_000_000_000),
        (int) keys.number("ledgerMaxNodes", USUAL_NODES, 1, 1_000_000_000),
        keys.optionalPath("trailDir"),
        new GuestSetup(
            stateDir,
            keys.optionalPath("image").orElse(null),
            keys.optionalPath("guestSocket").orElse(null),
            (int) keys.number("guestCpus", GuestSetup.USUAL.cpus(), 1, 1024),
            (int) keys.number("guestMemoryMiB", GuestSetup.USUAL.memoryMiB(), 256, 1 << 20)));
  }

  /** A file that counts enclaves has counted them for one client each, so it keeps that. */
  private static int usualSharing(String backend, OwnKeys keys) {
    boolean shares =
        keys.optional("maxEnclaves").isEmpty()
            && keys.optional("warmEnclaves").isEmpty()
            && (!backend.equals("sgx") || HostLimits.local().room(SHARED).enclaves() >= LEAST_WARM);
    return shares ? SHARED : 1;
  }
}
