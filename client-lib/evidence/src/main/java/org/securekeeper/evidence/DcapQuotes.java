package org.securekeeper.evidence;

import com.sun.jna.Function;
import com.sun.jna.NativeLibrary;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Clock;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.enclave.NativeFiles;
import org.securekeeper.enclave.UnavailableException;

/** Verifies DCAP quotes with the native verifier, which is loaded for the first of them. */
final class DcapQuotes implements EvidenceVerifier.Quotes {
  private static final int IDENTIFY = 1;
  private static final int VERIFY = 2;
  private static final int MAX_ANSWER_BYTES = 16 * 1024;
  private static final byte[] INTEL_ROOT = {};

  private static @Nullable Function entry;

  private final CollateralSource source;
  private final Clock clock;
  private final byte[] root;

  DcapQuotes(CollateralSource source) {
    this(source, Clock.systemUTC(), INTEL_ROOT);
  }

  /** For tests alone. No public call, property, file or collateral may ever choose the root. */
  DcapQuotes(CollateralSource source, Clock clock, byte[] root) {
    this.source = source;
    this.clock = clock;
    this.root = root;
  }

  @Override
  public Report verify(byte[] quote) throws EvidenceRefusedException {
    Answer family = call(IDENTIFY, quote);
    Collateral collateral;
    try {
      collateral = source.fetch(family.get("fmspc"), family.get("ca"));
    } catch (IOException e) {
      throw new EvidenceRefusedException(Check.COLLATERAL, String.valueOf(e.getMessage()));
    }
    Answer answer =
        call(
            VERIFY,
            quote,
            root,
            collateral.rootCrl(),
            collateral.pckCrl(),
            collateral.signers(),
            collateral.tcbInfo(),
            collateral.qeIdentity());
    String advisories = answer.get("advisories");
    return new Report(
        answer.get("measurement"),
        answer.get("reportData"),
        new Report.Hardware(
            !answer.get("debug").equals("false"),
            answer.get("platform"),
            answer.get("status"),
            advisories.isEmpty() ? List.of() : List.of(advisories.split(",", -1))));
  }

  private record Answer(Map<String, String> lines) {
    String get(String key) {
      return Objects.requireNonNull(lines.get(key), key);
    }
  }

  private Answer call(int operation, byte[]... fields) throws EvidenceRefusedException {
    FieldWriter writer = new FieldWriter();
    Arrays.stream(fields).forEach(writer::bytes);
    byte[] in = writer.toBytes();
    byte[] out = new byte[MAX_ANSWER_BYTES];
    long now = clock.instant().getEpochSecond();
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
