package org.securekeeper.evidence;

import java.security.cert.CertificateException;

/** Evidence failed a check. The message names the check and the reason, and holds no secret. */
public final class EvidenceRefusedException extends CertificateException {
  private static final long serialVersionUID = 1L;

  private final Check check;

  EvidenceRefusedException(Check check, String reason) {
    super(check.label() + " check failed: " + reason);
    this.check = check;
  }

  public Check check() {
    return check;
  }
}
