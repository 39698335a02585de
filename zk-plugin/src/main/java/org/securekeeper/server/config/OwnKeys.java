package org.securekeeper.server.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.TreeMap;
import org.securekeeper.base.ExplainedException;

/** The values of the {@code securekeeper.*} keys of zoo.cfg. A bad one is refused with its fix. */
public final class OwnKeys {
  private static final String PREFIX = "zookeeper.securekeeper.";

  private final Map<String, String> values = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  /** Reads the system properties that ZooKeeper makes of keys that it does not know. */
  public OwnKeys(Properties properties, List<String> known) {
    for (String name : properties.stringPropertyNames()) {
      if (!name.regionMatches(true, 0, PREFIX, 0, PREFIX.length())) {
        continue;
      }
      String key = name.substring(PREFIX.length());
      if (known.stream().noneMatch(key::equalsIgnoreCase)) {
        throw new ExplainedException(
            "securekeeper." + key + " is no setting: the keys are " + known);
      }
      String value = properties.getProperty(name).strip();
      if (!value.isEmpty()) {
        values.put(key, value);
      }
    }
  }

  public Optional<String> optional(String key) {
    return Optional.ofNullable(values.get(key));
  }

  public String required(String key, String what) {
    String value = values.get(key);
    if (value == null) {
      throw new ExplainedException("zoo.cfg has no securekeeper." + key + ": set it to " + what);
    }
    return value;
  }

  public Optional<Path> optionalPath(String key) {
    return optional(key).map(given -> path(key, "a path"));
  }

  public Path path(String key, String what) {
    try {
      return Path.of(asTyped(required(key, what))).toAbsolutePath().normalize();
    } catch (InvalidPathException e) {
      throw new ExplainedException(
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

  public long number(String key, long fallback, long min, long max) {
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
    throw new ExplainedException(
        "securekeeper.%s is '%s': set it to a number from %d to %d"
            .formatted(key, value, min, max));
  }
}
