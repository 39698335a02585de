package org.securekeeper.cluster;

/** How a command ended, and what it printed. */
public record Outcome(int exit, String out, String err) {
  /** Fails the test, with the command's output, unless it exited with 0. */
  public Outcome succeeded() {
    if (exit != 0) {
      throw new AssertionError("Expected success, but: " + this);
    }
    return this;
  }

  /** Fails the test if the command exited with 0, or printed a stack trace. */
  public Outcome failed() {
    if (exit == 0 || err.contains("\tat ")) {
      throw new AssertionError("Expected a clear error, but: " + this);
    }
    return this;
  }

  @Override
  public String toString() {
    return "exit " + exit + "\n--- out\n" + out + "\n--- err\n" + err;
  }
}
