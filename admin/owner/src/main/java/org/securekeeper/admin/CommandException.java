package org.securekeeper.admin;

import org.securekeeper.base.ExplainedException;

/**
 * A failure that the user can act on. The message names the cause and the fix, and is printed
 * without a stack trace, so it must hold no key, name or payload.
 */
public final class CommandException extends ExplainedException {
  private static final long serialVersionUID = 1L;

  public CommandException(String message) {
    super(message);
  }

  public CommandException(String message, Throwable cause) {
    super(message, cause);
  }
}
