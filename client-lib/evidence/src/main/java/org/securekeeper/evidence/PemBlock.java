package org.securekeeper.evidence;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.bouncycastle.asn1.ASN1InputStream;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.X509TrustedCertificateBlock;
import org.bouncycastle.util.io.pem.PemReader;

/** One block of a PEM file, cut out of whatever surrounds it. BouncyCastle parses its content. */
record PemBlock(Object file, long line, String label, String body) {
  private static final Pattern MARKER =
      Pattern.compile("-----(BEGIN|END) ([A-Z0-9 ]{1,40})-----", Pattern.CASE_INSENSITIVE);

  /** Any other block, such as PKCS7, may hold what the caller is looking for. */
  private static final Pattern KNOWN =
      Pattern.compile(".*(CERTIFICATE|X509 CRL|PRIVATE KEY|PUBLIC KEY|REQUEST|PARAMETERS)");

  /** DER has these as tags, and UTF-16 as halves of letters. No text has them. */
  private static final Pattern BINARY = Pattern.compile("[\\x00-\\x08]");

  private static final int DER_SEQUENCE = 0x30;

  /** All blocks of a file. Each object of bare DER counts as a block of the given kind. */
  static List<PemBlock> split(Object file, byte[] content, String kind) throws IOException {
    String text = TextFile.text(content);
    List<PemBlock> blocks = ofText(file, text);
    if (blocks.isEmpty()) {
      return content.length > 0 && content[0] == DER_SEQUENCE ? ofDer(file, kind, content) : blocks;
    }
    String undecoded = new String(content, ISO_8859_1);
    if (MARKER.matcher(undecoded).find() && BINARY.matcher(undecoded).find()) {
      throw new IOException(
          file + " mixes PEM with DER or with text in another encoding. Save all of it as PEM");
    }
    return blocks;
  }

  private static List<PemBlock> ofDer(Object file, String kind, byte[] content) throws IOException {
    List<PemBlock> blocks = new ArrayList<>();
    int start = 0;
    try {
      while (start < content.length) {
        int end = endOfObject(content, start);
        byte[] object = Arrays.copyOfRange(content, start, end);
        PemBlock block = new PemBlock(file, 1, kind, Base64.getEncoder().encodeToString(object));
        block.parse();
        blocks.add(block);
        start = end;
      }
    } catch (IOException | RuntimeException e) {
      throw new IOException(
          start == 0
              ? "%s is neither PEM nor a %s in DER. Convert a PKCS#12 store with openssl pkcs12"
                  .formatted(file, kind)
              : "%s is no %s in DER from byte %d on. Remove that part, or copy the file again"
                  .formatted(file, kind, start));
    }
    return blocks;
  }

  private static int endOfObject(byte[] der, int start) throws IOException {
    ByteArrayInputStream rest = new ByteArrayInputStream(der, start, der.length - start);
    try (ASN1InputStream objects = new ASN1InputStream(rest)) {
      objects.readObject();
    }
    return der.length - rest.available();
  }

  private static List<PemBlock> ofText(Object file, String text) throws IOException {
    List<PemBlock> blocks = new ArrayList<>();
    Matcher marker = MARKER.matcher(text);
    long line = 1;
    int counted = 0;
    while (marker.find()) {
      line += text.substring(counted, marker.start()).chars().filter(c -> c == '\n').count();
      counted = marker.start();
      String label = marker.group(2).toUpperCase(Locale.ROOT);
      PemBlock empty = new PemBlock(file, line, label, "");
      if (marker.group(1).equalsIgnoreCase("END")) {
        throw empty.unusable("has no BEGIN line; was it cut short?");
      }
      if (!KNOWN.matcher(label).matches()) {
        throw empty.unusable("cannot be read here; convert it with openssl, or remove it");
      }
      int start = marker.end();
      if (!marker.find() || !marker.group().equalsIgnoreCase("-----END " + label + "-----")) {
        throw empty.unusable("has no END line; was it cut short?");
      }
      blocks.add(new PemBlock(file, line, label, text.substring(start, marker.start())));
    }
    return blocks;
  }

  Object parse() throws IOException {
    // Indentation comes from YAML, and a written-out \n from JSON or an environment variable.
    String lines =
        body.replace("\\r", "")
            .replace("\\n", "\n")
            .lines()
            .map(String::strip)
            .collect(Collectors.joining("\n"));
    String clean = "-----BEGIN %s-----\n%s\n-----END %s-----\n".formatted(label, lines, label);
    try (PEMParser parser = new PEMParser(new StringReader(clean));
        PemReader raw = new PemReader(new StringReader(clean))) {
      Object parsed = parser.readObject();
      byte[] der = raw.readPemObject().getContent();
      // The first is no DER before it is decrypted, and the second has OpenSSL's notes at its end.
      if (parsed instanceof PEMEncryptedKeyPair
          || parsed instanceof X509TrustedCertificateBlock
          || endOfObject(der, 0) == der.length) {
        return parsed;
      }
    } catch (IOException | RuntimeException e) {
      // The cause is dropped: a parser's message may quote bytes of a key.
      throw unusable("is damaged");
    }
    throw unusable("has bytes after its end; give each object a block of its own");
  }

  /** The body may be a private key. */
  @Override
  public String toString() {
    return label + " block";
  }

  IOException unusable(String why) {
    return new IOException("%s, line %d: the %s block %s".formatted(file, line, label, why));
  }
}
