package org.securekeeper.evidence;

import java.security.cert.CertificateException;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** Evidence failed a check. The message names the check and the reason, and holds no secret. */
public final class EvidenceRefusedException extends CertificateException {
  private static final long serialVersionUID = 1L;

  private final Check check;
  private final transient @Nullable CompletionStage<?> pending;

  EvidenceRefusedException(Check check, String reason) {
    super(check.label() + " check failed: " + reason);
    this.check = check;
    this.pending = null;
  }

  EvidenceRefusedException(String reason, CompletionStage<?> download) {
    super("collateral is not at hand yet: " + reason);
    this.check = Check.COLLATERAL;
    this.pending = download;
  }

  public Check check() {
    return check;
  }

  /**
   * Present if this is no verdict: collateral was still on its way, and a handshake does not wait.
   * The stage completes when it is worth trying again.
   */
  public Optional<CompletionStage<?>> pending() {
    return Optional.ofNullable(pending);
  }

  /** The message without the name of the check. */
  String reason() {
    return String.valueOf(getMessage()).split(": ", 2)[1];
  }
}
