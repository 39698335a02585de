package org.securekeeper.evidence;

import java.time.Clock;
import java.util.List;
import java.util.Objects;

/**
 * The machine that a quote names. Nothing here is verified, so believe it only of a quote that was
 * made on the machine that you are logged in to.
 *
 * @param id the PPID, in hex, as a trust policy lists it
 * @param fmspc the platform's family, in hex, by which collateral is published
 * @param ca which of Intel's CAs certified it: {@code processor} or {@code platform}
 */
public record QuotedPlatform(String id, String fmspc, String ca) {
  public static QuotedPlatform of(byte[] quote) throws EvidenceRefusedException {
    NativeVerifier.Answer answer = NativeVerifier.call(NativeVerifier.IDENTIFY, quote);
    return new QuotedPlatform(answer.get("platform"), answer.get("fmspc"), answer.get("ca"));
  }

  public static QuotedPlatform of(Evidence evidence) throws EvidenceRefusedException {
    return of(quote(evidence));
  }

  /** The id by which a policy lists the machine, for SGX and for Nitro. */
  public static String idOf(Evidence evidence) throws EvidenceRefusedException {
    if (evidence.kind() != Evidence.Kind.NITRO) {
      return of(evidence).id();
    }
    NitroValidator nitro = new NitroValidator(Clock.systemUTC(), Root.trusted);
    return Objects.requireNonNull(nitro.verify(evidence.proof(), true).platform());
  }

  /**
   * What Intel says of a machine.
   *
   * @param advice whether this build is safe there, and if so how an owner accepts it
   */
  public record Patches(String status, List<String> advisories, long evaluation, String advice) {}

  /** Checks that a quote is genuine and its enclave was launched rightly, but applies no policy. */
  public static Patches assess(Evidence evidence, CollateralSource source, TcbList list)
      throws EvidenceRefusedException {
    Report report =
        new DcapQuotes(source, Clock.systemUTC(), Root.trusted).verify(quote(evidence), list, true);
    Report.Sgx found = Objects.requireNonNull(report.sgx());
    found.launch().check();
    String advice = Advisories.advice(found.tcbStatus(), found.advisories(), true);
    return new Patches(found.tcbStatus(), found.advisories(), found.evaluation(), advice);
  }

  private static byte[] quote(Evidence evidence) throws EvidenceRefusedException {
    if (evidence.kind() != Evidence.Kind.SGX) {
      throw new EvidenceRefusedException(
          Check.BACKEND, "the " + evidence.kind().backend() + " backend names no platform");
    }
    return evidence.proof();
  }
}
