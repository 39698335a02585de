package org.securekeeper.evidence;

/** Verifies DCAP quotes. */
record DcapQuotes(CollateralSource collateral) implements EvidenceVerifier.Quotes {
  @Override
  public Report verify(byte[] quote) throws EvidenceRefusedException {
    throw new EvidenceRefusedException(Check.QUOTE, "this build cannot verify quotes");
  }
}
