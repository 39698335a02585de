package org.securekeeper.evidence;

import java.util.List;
import java.util.Objects;

/** For SGX's quotes, which also say how the enclave was launched and how its CPU is patched. */
record SgxValidator(DcapQuotes quotes) implements Validator {
  @Override
  public Report read(byte[] quote, Occasion occasion) throws EvidenceRefusedException {
    return quotes.verify(quote, occasion.policy().tcbList(), occasion.mayWait());
  }

  @Override
  public void judge(Report report, Occasion occasion) throws EvidenceRefusedException {
    Report.Sgx sgx = Objects.requireNonNull(report.sgx());
    sgx.launch().check();
    checkPatches(sgx, occasion.policy(), occasion.owner());
  }

  private static void checkPatches(Report.Sgx sgx, TrustPolicy policy, boolean owner)
      throws EvidenceRefusedException {
    // Older lists are validly signed too, and call an unpatched machine up to date.
    if (sgx.evaluation() < policy.minTcbEvaluation()) {
      throw new EvidenceRefusedException(
          Check.COLLATERAL,
          "its TCB evaluation number is %d, below the floor of %d. %s"
              .formatted(
                  sgx.evaluation(),
                  policy.minTcbEvaluation(),
                  policy.tcbList() == TcbList.EARLY
                      ? "Refresh the cache or the folder from Intel's early list"
                      : "Refresh the cache or the folder; the standard list may be too far behind, so that only the early one will do"));
    }
    String advice = Advisories.advice(sgx.tcbStatus(), sgx.advisories(), owner);
    if (!policy.tcbStatuses().contains(sgx.tcbStatus())) {
      throw new EvidenceRefusedException(
          Check.TCB,
          "the platform's status is %s, and only %s is accepted. %s"
              .formatted(sgx.tcbStatus(), policy.tcbStatuses(), advice));
    }
    List<String> open =
        sgx.advisories().stream().filter(id -> !policy.advisories().contains(id)).toList();
    if (!open.isEmpty()) {
      throw new EvidenceRefusedException(
          Check.ADVISORY,
          "these apply to the platform and are not accepted: " + open + ". " + advice);
    }
  }
}
