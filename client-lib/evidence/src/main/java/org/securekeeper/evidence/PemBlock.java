package org.securekeeper.evidence;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.bouncycastle.openssl.PEMParser;

/** One block of a PEM file, cut out of whatever surrounds it. BouncyCastle parses its content. */
record PemBlock(Path file, long line, String label, String body) {
  private static final Pattern MARKER =
      Pattern.compile("-----(BEGIN|END) ([A-Z0-9 ]{1,40})-----", Pattern.CASE_INSENSITIVE);

  static List<PemBlock> split(Path file, String text) throws IOException {
    List<PemBlock> blocks = new ArrayList<>();
    Matcher marker = MARKER.matcher(text);
    long line = 1;
    int counted = 0;
    while (marker.find()) {
      if (marker.group(1).equalsIgnoreCase("END")) {
        continue;
      }
      line += text.substring(counted, marker.start()).chars().filter(c -> c == '\n').count();
      counted = marker.start();
      String label = marker.group(2).toUpperCase(Locale.ROOT);
      int start = marker.end();
      if (!marker.find() || !marker.group().equalsIgnoreCase("-----END " + label + "-----")) {
        throw new PemBlock(file, line, label, "").unusable("has no END line; was it cut short?");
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
    try (PEMParser parser = new PEMParser(new StringReader(clean))) {
      return parser.readObject();
    } catch (IOException | RuntimeException e) {
      // The cause is dropped: a parser's message may quote bytes of a key.
      throw unusable("is damaged");
    }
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
