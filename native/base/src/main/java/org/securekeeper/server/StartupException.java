package org.securekeeper.server;

import org.securekeeper.base.ExplainedException;

/** A reason not to start that the operator can act on. The message names the cause and the fix. */
public final class StartupException extends ExplainedException {
  private static final long serialVersionUID = 1L;

  public StartupException(String message) {
    super(message);
  }

  public StartupException(String message, Throwable cause) {
    super(message, cause);
  }
}
