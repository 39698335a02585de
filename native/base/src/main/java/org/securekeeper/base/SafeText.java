package org.securekeeper.base;

import java.util.regex.Pattern;

/** Makes text from a host, a client or a file safe to put in a log or on a terminal. */
public final class SafeText {
  /** Controls, line separators, and the invisible marks that can reorder or hide text. */
  private static final Pattern UNSAFE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

  private SafeText() {}

  /** Shows each unsafe character by its number, such as {@code \x1b}. The result is one line. */
  public static String escape(String text) {
    return UNSAFE
        .matcher(text)
        .replaceAll(
            match -> {
              int character = match.group().codePointAt(0);
              return (character < 0x100 ? "\\\\x%02x" : "\\\\u%04x").formatted(character);
            });
  }
}
