package org.securekeeper.base;

/** This host or build lacks something that native code needs. The message names it and the fix. */
public final class UnavailableException extends ExplainedException {
  private static final long serialVersionUID = 1L;

  public UnavailableException(String message) {
    super(message);
  }

  public UnavailableException(String message, Throwable cause) {
    super(message, cause);
  }
}
