package org.securekeeper.evidence;

import com.sun.jna.Function;
import com.sun.jna.NativeLibrary;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.base.NativeFiles;
import org.securekeeper.base.UnavailableException;

/** The one function of native/crates/verifier, whose library is loaded at the first call. */
final class NativeVerifier {
  static final int IDENTIFY = 1;
  static final int VERIFY = 2;
  static final int DESCRIBE = 3;
  static final int VERIFY_NITRO = 4;
  static final int VERIFY_NITRO_AS_MADE = 5;

  private static final int MAX_ANSWER_BYTES = 16 * 1024;

  private static @Nullable Function entry;

  private NativeVerifier() {}

  record Answer(Map<String, String> lines) {
    String get(String key) {
      return Objects.requireNonNull(lines.get(key), key);
    }

    long number(String key) {
      return Long.parseUnsignedLong(get(key));
    }
  }

  /** For an operation that does not look at the time. */
  static Answer call(int operation, byte[]... fields) throws EvidenceRefusedException {
    return call(operation, Instant.EPOCH, fields);
  }

  static Answer call(int operation, Instant at, byte[]... fields) throws EvidenceRefusedException {
    FieldWriter writer = new FieldWriter();
    Arrays.stream(fields).forEach(writer::bytes);
    byte[] in = writer.toBytes();
    byte[] out = new byte[MAX_ANSWER_BYTES];
    long now = at.getEpochSecond();
    long length = entry().invokeLong(new Object[] {operation, now, in, in.length, out, out.length});
    if (length > out.length) {
      throw new EvidenceRefusedException(Check.QUOTE, "the verifier's answer is too long");
    }
    Answer answer =
        new Answer(
            new String(out, 0, (int) length, StandardCharsets.UTF_8)
                .lines()
                .map(line -> line.split("=", 2))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1])));
    if (answer.lines().containsKey("check")) {
      throw new EvidenceRefusedException(Check.valueOf(answer.get("check")), answer.get("reason"));
    }
    return answer;
  }

  private static synchronized Function entry() throws EvidenceRefusedException {
    if (entry == null) {
      try {
        entry =
            NativeFiles.load(
                "libsecurekeeper_verifier.so",
                file ->
                    NativeLibrary.getInstance(file.toString())
                        .getFunction("securekeeper_verifier_call"));
      } catch (UnavailableException e) {
        throw new EvidenceRefusedException(
            Check.QUOTE, "quotes cannot be verified here. " + e.getMessage());
      }
    }
    return entry;
  }
}
