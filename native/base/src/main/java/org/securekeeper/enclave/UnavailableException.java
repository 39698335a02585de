package org.securekeeper.enclave;

import org.securekeeper.base.ExplainedException;

/** This host or build lacks something that native code needs. The message names it and the fix. */
public final class UnavailableException extends ExplainedException {
  private static final long serialVersionUID = 1L;

  UnavailableException(String message) {
    super(message);
  }

  UnavailableException(String message, Throwable cause) {
    super(message, cause);
  }
}
