package org.securekeeper.evidence;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.time.Clock;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.bouncycastle.jcajce.provider.digest.SHA384;

/** For the attestation documents of AWS Nitro Enclaves. */
record NitroValidator(Clock clock, Root root) implements Validator {
  private static final String ZEROS = "00".repeat(48);

  @Override
  public Report read(byte[] document, Occasion occasion) throws EvidenceRefusedException {
    TrustPolicy policy = occasion.policy();
    if (policy.measurements().stream().noneMatch(TrustPolicy::isOfNitro)) {
      throw new EvidenceRefusedException(
          Check.BACKEND,
          "the enclave is an AWS Nitro enclave, and no Nitro image is trusted. To trust one's"
              + " measurement is to trust AWS with the keys");
    }
    Report report = verify(document, occasion.owner());
    String platform =
        policy.platforms().stream()
            .filter(id -> sha384(ZEROS + hex(id.getBytes(US_ASCII))).equals(report.platform()))
            .findAny()
            .orElse(report.platform());
    return new Report(report.measurement(), report.reportData(), platform, null);
  }

  /**
   * Applies no policy. The platform is PCR4, which AWS makes of the parent instance's id.
   *
   * @param fresh whether the chain must hold now. It lasts three hours, and a certificate carries
   *     its evidence for days. That gives no host more time, since the owner has seen it fresh.
   */
  Report verify(byte[] document, boolean fresh) throws EvidenceRefusedException {
    int operation = fresh ? NativeVerifier.VERIFY_NITRO : NativeVerifier.VERIFY_NITRO_AS_MADE;
    NativeVerifier.Answer answer =
        NativeVerifier.call(operation, clock.instant(), document, root.der());
    List<String> image = Stream.of("pcr0", "pcr1", "pcr2").map(answer::get).toList();
    // AWS signs for a debug enclave too, with zeros in the place of its image.
    if (image.contains(ZEROS)) {
      throw new EvidenceRefusedException(
          Check.DEBUG, "the enclave runs in debug mode, in which the host can read its console");
    }
    return new Report(
        sha384(String.join("", image)), answer.get("userData"), answer.get("pcr4"), null);
  }

  private static String sha384(String hex) {
    return hex(new SHA384.Digest().digest(HexFormat.of().parseHex(hex)));
  }

  private static String hex(byte[] bytes) {
    return HexFormat.of().formatHex(bytes);
  }
}
