package org.securekeeper.evidence;

import java.io.IOException;
import java.time.Clock;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.securekeeper.evidence.CollateralSource.Query;
import org.securekeeper.evidence.CollateralSource.Supply;

/** Finds the collateral for a DCAP quote, and has the native verifier check the two. */
final class DcapQuotes {
  private final CollateralSource source;
  private final Clock clock;
  private final Root root;

  DcapQuotes(CollateralSource source, Clock clock, Root root) {
    this.source = source;
    this.clock = clock;
    this.root = root;
  }

  /**
   * Checks that a quote is genuine, and reads it.
   *
   * @param wait whether this thread may wait for a download
   */
  Report verify(byte[] quote, TcbList list, boolean wait) throws EvidenceRefusedException {
    QuotedPlatform platform = QuotedPlatform.of(quote);
    try {
      Supply supply = source.supply(new Query(platform.fmspc(), platform.ca(), list, root.crl()));
      if (wait || supply.newest().isDone()) {
        return verify(quote, supply.newest().get());
      }
      if (supply.earlier() != null) {
        try {
          return verify(quote, supply.earlier());
        } catch (EvidenceRefusedException e) {
          if (e.check() != Check.COLLATERAL) {
            throw e;
          }
        }
      }
      throw new EvidenceRefusedException(
          "it is still being fetched from " + source, supply.newest().handle((done, e) -> null));
    } catch (IOException e) {
      throw new EvidenceRefusedException(Check.COLLATERAL, String.valueOf(e.getMessage()));
    } catch (ExecutionException e) {
      throw new EvidenceRefusedException(Check.COLLATERAL, CollateralApi.reason(e));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new EvidenceRefusedException(Check.COLLATERAL, "the wait for it was interrupted");
    }
  }

  private Report verify(byte[] quote, Collateral collateral)
      throws EvidenceRefusedException, IOException {
    NativeVerifier.Answer answer;
    try {
      answer =
          NativeVerifier.call(
              NativeVerifier.VERIFY,
              clock.instant(),
              quote,
              root.der(),
              collateral.rootCrl(),
              collateral.pckCrl(),
              collateral.signers(),
              collateral.tcbInfo(),
              collateral.qeIdentity());
    } catch (EvidenceRefusedException e) {
      if (e.check() == Check.COLLATERAL) {
        try {
          // The verifier has refused it already. This only finds better words for the usual cause.
          collateral.requireCurrent(clock.instant(), source);
        } catch (IOException cause) {
          throw new EvidenceRefusedException(Check.COLLATERAL, String.valueOf(cause.getMessage()));
        }
      }
      throw e;
    }
    String advisories = answer.get("advisories");
    return new Report(
        answer.get("measurement"),
        answer.get("reportData"),
        answer.get("platform"),
        new Report.Sgx(
            new Launch(
                answer.number("flags"),
                answer.number("xfrm"),
                answer.number("miscSelect"),
                !answer.get("extras").equals("false")),
            answer.get("status"),
            advisories.isEmpty() ? List.of() : List.of(advisories.split(",", -1)),
            answer.number("evaluation"),
            collateral.firstEnd(source).getValue()));
  }
}
