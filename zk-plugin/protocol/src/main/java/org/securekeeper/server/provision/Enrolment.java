package org.securekeeper.server.provision;

import java.io.IOException;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import org.securekeeper.base.ExplainedException;
import org.securekeeper.base.PrivateFiles;

/**
 * The one file that a replica needs to find its owner. Without hardware, its credential is all that
 * stands between a stranger and the keys, so a replica keeps it in a direct buffer.
 *
 * @param service where the attestation service listens, unless zoo.cfg says so or there is none
 * @param serviceFingerprint the SHA-256 of the service's certificate
 * @param firstNonce the challenge for the first request file
 * @param credential 64 hex digits in ASCII
 */
@SuppressWarnings("ArrayRecordComponent")
public record Enrolment(
    String replica,
    byte[] clusterId,
    byte[] ownerKey,
    Optional<String> service,
    byte[] serviceFingerprint,
    byte[] firstNonce,
    ByteBuffer credential) {
  private static final HexFormat HEX = HexFormat.of();
  private static final ByteBuffer CREDENTIAL_KEY = StandardCharsets.US_ASCII.encode("credential=");

  @Override
  public ByteBuffer credential() {
    return credential.duplicate();
  }

  public void write(Path file) throws IOException {
    String head =
        """
        # The enrolment of a SecureKeeper replica. Keep it secret, and out of backups of the data.
        format=1
        replica=%s
        cluster=%s
        ownerKey=%s
        %sserviceCertificate=%s
        nonce=%s
        """
            .formatted(
                replica,
                HEX.formatHex(clusterId),
                HEX.formatHex(ownerKey),
                service.map(address -> "service=" + address + "\n").orElse(""),
                HEX.formatHex(serviceFingerprint),
                HEX.formatHex(firstNonce));
    ByteBuffer end = ByteBuffer.wrap(new byte[] {'\n'});
    PrivateFiles.write(file, StandardCharsets.UTF_8.encode(head), CREDENTIAL_KEY, credential, end);
  }

  /**
   * Keeps the credential out of the heap.
   *
   * @throws ExplainedException if the file is missing or damaged
   */
  public static Enrolment read(Path file) {
    try {
      return parse(file, PrivateFiles.read(file, 64 * 1024));
    } catch (IOException | IllegalArgumentException e) {
      throw new ExplainedException(
          "cannot read the enrolment %s (%s): set securekeeper.enrolment to the file that 'securekeeper replica add' wrote"
              .formatted(file, Files.notExists(file) ? "there is no such file" : e),
          e);
    }
  }

  /** Whether a file's content, even if it is damaged otherwise, names this replica and cluster. */
  public static boolean isFor(byte[] content, String replica, byte[] clusterId) {
    List<String> lines = text(ByteBuffer.wrap(content)).lines().toList();
    return lines.contains("replica=" + replica)
        && lines.contains("cluster=" + HEX.formatHex(clusterId));
  }

  private static Enrolment parse(Path file, ByteBuffer content) throws IOException {
    Lines lines = new Lines(file, new Properties());
    int key = lines.findCredential(content);
    int start = key + CREDENTIAL_KEY.remaining();
    int end = start + Request.CREDENTIAL_LENGTH;
    String rest = text(content.slice(0, key)) + text(content.slice(end, content.limit() - end));
    lines.values.load(new StringReader(rest.replace("\uFEFF", "")));
    if (!lines.value("format").equals("1")) {
      throw lines.unusable(
          "has format " + lines.value("format") + ", and this release reads format 1");
    }
    return new Enrolment(
        lines.value("replica"),
        lines.hex("cluster", 16),
        lines.hex("ownerKey", 32),
        Optional.ofNullable(lines.values.getProperty("service")).map(String::strip),
        lines.hex("serviceCertificate", 32),
        lines.hex("nonce", 32),
        content.slice(start, Request.CREDENTIAL_LENGTH));
  }

  private static String text(ByteBuffer bytes) {
    return StandardCharsets.UTF_8.decode(bytes).toString();
  }

  private record Lines(Path file, Properties values) {
    int findCredential(ByteBuffer content) {
      int length = CREDENTIAL_KEY.remaining();
      for (int at = 0; at + length + Request.CREDENTIAL_LENGTH <= content.limit(); at++) {
        if (content.slice(at, length).equals(CREDENTIAL_KEY)) {
          return at;
        }
      }
      throw unusable("has no whole line 'credential=...' in UTF-8");
    }

    byte[] hex(String key, int length) {
      if (!value(key).matches("[0-9a-fA-F]{" + 2 * length + "}")) {
        throw unusable("has a damaged '" + key + "'");
      }
      return HEX.parseHex(value(key));
    }

    String value(String key) {
      String value = values.getProperty(key, "").strip();
      if (value.isEmpty()) {
        throw unusable("has no '" + key + "'");
      }
      return value;
    }

    ExplainedException unusable(String why) {
      return new ExplainedException(
          "the enrolment %s %s: write it again with 'securekeeper replica add'"
              .formatted(file, why));
    }
  }
}
