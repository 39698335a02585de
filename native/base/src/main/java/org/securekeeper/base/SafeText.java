package org.securekeeper.base;

import java.text.Normalizer;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Makes text from a host, a client or a file safe to put in a log or on a terminal. */
public final class SafeText {
  /** Controls, line separators, and the invisible marks that can reorder or hide text. */
  private static final Pattern UNSAFE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

  /** Those, spaces other than the usual one, and the fillers and selectors that draw nothing. */
  private static final Pattern UNSEEN =
      Pattern.compile(
          UNSAFE.pattern()
              + "|[\\p{Zs}&&[^ ]]|\\p{InVariationSelectors}|\\p{InVariationSelectorsSupplement}"
              + "|[\\x{34f}\\x{115f}\\x{1160}\\x{2800}\\x{3164}\\x{ffa0}]");

  private SafeText() {}

  /** What makes this text differ from another that looks the same, in words, if anything does. */
  public static Optional<String> unseen(String text) {
    Matcher found = UNSEEN.matcher(text);
    if (found.find()) {
      return Optional.of("an unseen character, U+%04X".formatted(found.group().codePointAt(0)));
    }
    return Normalizer.isNormalized(text, Normalizer.Form.NFC)
        ? Optional.empty()
        : Optional.of("a letter in an unusual form, such as with a separate accent");
  }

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
