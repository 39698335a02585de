package org.securekeeper.cluster;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Looks for secrets in files: as bytes, hex or Base64, each of them in UTF-8 or UTF-16. */
public final class MarkerSearch {
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Spelling(String label, byte[] bytes) {}

  /** By their first two bytes, so that one pass over a heap dump finds them all. */
  private final Spelling[][] spellings = new Spelling[1 << 16][];

  public MarkerSearch add(String label, byte[] secret) {
    List<byte[]> forms = new ArrayList<>();
    forms.add(secret);
    forms.add(HexFormat.of().formatHex(secret).getBytes(UTF_8));
    forms.add(HexFormat.of().withUpperCase().formatHex(secret).getBytes(UTF_8));
    // Base64 depends on where in a longer text the secret starts.
    for (int skip = 0; skip < 3; skip++) {
      byte[] whole = Arrays.copyOfRange(secret, skip, skip + (secret.length - skip) / 3 * 3);
      forms.add(Base64.getEncoder().encode(whole));
      forms.add(Base64.getUrlEncoder().encode(whole));
    }
    for (byte[] form : forms) {
      String text = new String(form, UTF_8);
      index(new Spelling(label, form));
      index(new Spelling(label, text.getBytes(UTF_16LE)));
      index(new Spelling(label, text.getBytes(UTF_16BE)));
    }
    return this;
  }

  /** The labels of the secrets in a file, or in any file below a folder. */
  public Set<String> in(Path fileOrFolder) throws IOException {
    Set<String> found = new TreeSet<>();
    try (Stream<Path> tree = Files.walk(fileOrFolder)) {
      for (Path file : tree.filter(Files::isRegularFile).toList()) {
        found.addAll(in(Files.readAllBytes(file)));
      }
    }
    return found;
  }

  public Set<String> in(byte[] bytes) {
    Set<String> found = new TreeSet<>();
    for (int at = 0; at + 1 < bytes.length; at++) {
      Spelling[] candidates = spellings[key(bytes, at)];
      for (int i = 0; candidates != null && i < candidates.length; i++) {
        byte[] wanted = candidates[i].bytes();
        int end = at + wanted.length;
        if (end <= bytes.length && Arrays.equals(bytes, at, end, wanted, 0, wanted.length)) {
          found.add(candidates[i].label());
        }
      }
    }
    return found;
  }

  private void index(Spelling spelling) {
    int key = key(spelling.bytes(), 0);
    Spelling[] before = spellings[key] == null ? new Spelling[0] : spellings[key];
    spellings[key] = Arrays.copyOf(before, before.length + 1);
    spellings[key][before.length] = spelling;
  }

  private static int key(byte[] bytes, int at) {
    return (bytes[at] & 0xff) << 8 | (bytes[at + 1] & 0xff);
  }
}
