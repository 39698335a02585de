package org.securekeeper.server.provision;

import java.io.IOException;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Optional;
import java.util.Properties;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.server.StartupException;

/**
 * The file that {@code replica add} wrote. Without hardware, its credential is all that stands
 * between a stranger and the keys, so it stays in a direct buffer and out of heap dumps.
 */
final class Enrolment {
  private static final ByteBuffer CREDENTIAL_KEY = StandardCharsets.US_ASCII.encode("credential=");

  private final Path file;
  private final ByteBuffer credential;
  private final Properties values = new Properties();

  private Enrolment(Path file) throws IOException {
    this.file = file;
    ByteBuffer content = PrivateFiles.read(file, 64 * 1024);
    int key = findCredential(content);
    int start = key + CREDENTIAL_KEY.remaining();
    credential = content.slice(start, Request.CREDENTIAL_LENGTH);
    int end = start + Request.CREDENTIAL_LENGTH;
    String rest = text(content.slice(0, key)) + text(content.slice(end, content.limit() - end));
    values.load(new StringReader(rest.replace("\uFEFF", "")));
    if (!value("format").equals("1")) {
      throw unusable("has format " + value("format") + ", and this release reads format 1");
    }
  }

  static Enrolment read(Path file) {
    try {
      Enrolment enrolment = new Enrolment(file);
      // Fails now, not in the background.
      enrolment.replica();
      enrolment.clusterId();
      enrolment.ownerKey();
      enrolment.firstNonce();
      enrolment.serviceFingerprint();
      return enrolment;
    } catch (IOException | IllegalArgumentException e) {
      throw new StartupException(
          "cannot read the enrolment %s (%s): set securekeeper.enrolment to the file that 'securekeeper replica add' wrote"
              .formatted(file, Files.notExists(file) ? "there is no such file" : e),
          e);
    }
  }

  String replica() {
    return value("replica");
  }

  byte[] clusterId() {
    return hex("cluster", 16);
  }

  byte[] ownerKey() {
    return hex("ownerKey", 32);
  }

  /** The challenge for the first request file. */
  byte[] firstNonce() {
    return hex("nonce", 32);
  }

  /** The SHA-256 of the service's certificate. */
  byte[] serviceFingerprint() {
    return hex("serviceCertificate", 32);
  }

  Optional<String> service() {
    return Optional.ofNullable(values.getProperty("service")).map(String::strip);
  }

  ByteBuffer credential() {
    return credential.duplicate();
  }

  private int findCredential(ByteBuffer content) {
    int length = CREDENTIAL_KEY.remaining();
    for (int at = 0; at + length + Request.CREDENTIAL_LENGTH <= content.limit(); at++) {
      if (content.slice(at, length).equals(CREDENTIAL_KEY)) {
        return at;
      }
    }
    throw unusable("has no whole line 'credential=...' in UTF-8");
  }

  private byte[] hex(String key, int length) {
    String value = value(key);
    if (!value.matches("[0-9a-fA-F]{" + 2 * length + "}")) {
      throw unusable("has a damaged '" + key + "'");
    }
    return HexFormat.of().parseHex(value);
  }

  private String value(String key) {
    String value = values.getProperty(key, "").strip();
    if (value.isEmpty()) {
      throw unusable("has no '" + key + "'");
    }
    return value;
  }

  private StartupException unusable(String why) {
    return new StartupException(
        "the enrolment " + file + " " + why + ": write it again with 'securekeeper replica add'");
  }

  private static String text(ByteBuffer bytes) {
    return StandardCharsets.UTF_8.decode(bytes).toString();
  }
}
