package org.securekeeper.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.TreeMap;

/**
 * The {@code securekeeper.*} keys of zoo.cfg.
 *
 * @param backend {@code software}, {@code sgx-sim} or {@code sgx}
 * @param stateDir holds sealed files and the offline exchange
 * @param enrolment the file that {@code replica add} wrote
 * @param attestationService {@code host:port}, in place of the enrolment's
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
    long modelledEcallCycles) {

  private static final String PREFIX = "zookeeper.securekeeper.";
  private static final List<String> BACKENDS = List.of("software", "sgx-sim", "sgx");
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
          "modelledEcallCycles");

  /**
   * Reads the system properties that ZooKeeper makes of keys that it does not know.
   *
   * @throws StartupException if a key is unknown, missing or out of range
   */
  public static Settings from(Properties properties) {
    Map<String, String> values = ourKeys(properties);
    String backend = required(values, "backend", "one of " + BACKENDS).toLowerCase(Locale.ROOT);
    if (!BACKENDS.contains(backend)) {
      throw new StartupException(
          "securekeeper.backend is '" + backend + "': set it to one of " + BACKENDS);
    }
    int max = (int) number(values, "maxEnclaves", 4096, 1, 1_000_000);
    int shared = (int) number(values, "clientsPerEnclave", 1, 1, 4096);
    int warm = Math.min(max, Math.max(4, 32 / shared));
    return new Settings(
        backend,
        path(values, "stateDir", "a folder outside dataDir, for the sealed keys"),
        path(values, "enrolment", "the file that 'securekeeper replica add' wrote"),
        Optional.ofNullable(values.get("attestationService")),
        shared,
        (int) number(values, "warmEnclaves", warm, 1, max),
        max,
        Duration.ofMillis(number(values, "handshakeTimeoutMs", 10_000, 1, 3_600_000)),
        number(values, "modelledEcallCycles", 0, 0, 1_000_000_000));
  }

  private static Map<String, String> ourKeys(Properties properties) {
    Map<String, String> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (String name : properties.stringPropertyNames()) {
      if (!name.regionMatches(true, 0, PREFIX, 0, PREFIX.length())) {
        continue;
      }
      String key = name.substring(PREFIX.length());
      if (KEYS.stream().noneMatch(key::equalsIgnoreCase)) {
        throw new StartupException("securekeeper." + key + " is no setting: the keys are " + KEYS);
      }
      String value = properties.getProperty(name).strip();
      if (!value.isEmpty()) {
        values.put(key, value);
      }
    }
    return values;
  }

  private static String required(Map<String, String> values, String key, String what) {
    String value = values.get(key);
    if (value == null) {
      throw new StartupException("zoo.cfg has no securekeeper." + key + ": set it to " + what);
    }
    return value;
  }

  private static Path path(Map<String, String> values, String key, String what) {
    try {
      return Path.of(asTyped(required(values, key, what))).toAbsolutePath().normalize();
    } catch (InvalidPathException e) {
      throw new StartupException(
          "securekeeper." + key + " is no path here (is the locale UTF-8?): " + e.getMessage(), e);
    }
  }

  /**
   * ZooKeeper reads zoo.cfg as Latin-1 and, on a reconfig, writes it back as UTF-8. Each round
   * garbles text that is not ASCII once more; this undoes them all.
   */
  static String asTyped(String value) {
    while (ISO_8859_1.newEncoder().canEncode(value)) {
      String decoded;
      try {
        decoded = UTF_8.newDecoder().decode(ByteBuffer.wrap(value.getBytes(ISO_8859_1))).toString();
      } catch (CharacterCodingException e) {
        break;
      }
      if (decoded.equals(value)) {
        break;
      }
      value = decoded;
    }
    return value;
  }

  private static long number(
      Map<String, String> values, String key, long fallback, long min, long max) {
    String value = values.get(key);
    if (value == null) {
      return fallback;
    }
    if (value.matches("[0-9]{1,18}")) {
      long number = Long.parseLong(value);
      if (number >= min && number <= max) {
        return number;
      }
    }
    throw new StartupException(
        "securekeeper.%s is '%s': set it to a number from %d to %d"
            .formatted(key, value, min, max));
  }
}
