package org.securekeeper.evidence;

import java.util.Arrays;
import java.util.Locale;

/**
 * Which of Intel's two lists of patch levels to ask a service for. Intel signs both alike, so only
 * {@link TrustPolicy#minTcbEvaluation} can enforce the choice.
 */
public enum TcbList {
  /** Counts a machine as up to date for up to a year after a fix was published. */
  STANDARD,
  /** Asks for a fix from the day on which it is published. */
  EARLY;

  /** Reads {@code standard} or {@code early}, in any letter case. */
  public static TcbList parse(String text) {
    return Arrays.stream(values())
        .filter(list -> list.name().equalsIgnoreCase(text.strip()))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "'" + text + "' is not one of Intel's lists; use standard or early"));
  }

  /** The name as Intel's service and our commands spell it. */
  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
