package org.securekeeper.base;

/**
 * A failure that a person can act on. The message names the cause and the fix, and is printed
 * without a stack trace, so it must hold no key or payload. What it quotes is shown escaped.
 */
public class ExplainedException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public ExplainedException(String message) {
    super(SafeText.escape(String.valueOf(message)));
  }

  public ExplainedException(String message, Throwable cause) {
    super(SafeText.escape(String.valueOf(message)), cause);
  }
}
