package org.securekeeper.base;

import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lengths of time as people write them: 90s, 5m, 12h, 7d. */
public final class TimeSpans {
  private static final Pattern FORM = Pattern.compile("([0-9]{1,6}) ?([smhd])");

  private TimeSpans() {}

  /**
   * Reads one.
   *
   * @throws IllegalArgumentException with a message for users
   */
  public static Duration parse(String text) {
    if (text.equals("0")) {
      return Duration.ZERO;
    }
    Matcher form = FORM.matcher(text.strip().toLowerCase(Locale.ROOT));
    if (!form.matches()) {
      throw new IllegalArgumentException(
          "'" + text + "' is not a length of time such as 90s, 5m, 12h or 7d");
    }
    long count = Long.parseLong(form.group(1));
    return switch (form.group(2)) {
      case "s" -> Duration.ofSeconds(count);
      case "m" -> Duration.ofMinutes(count);
      case "h" -> Duration.ofHours(count);
      default -> Duration.ofDays(count);
    };
  }

  /** The largest unit, and the next one unless that is zero. */
  public static String describe(Duration time) {
    long[] counts = {time.toDays(), time.toHoursPart(), time.toMinutesPart(), time.toSecondsPart()};
    String units = "dhms";
    for (int i = 0; i < counts.length - 1; i++) {
      if (counts[i] > 0) {
        String rest = counts[i + 1] > 0 ? " " + counts[i + 1] + units.charAt(i + 1) : "";
        return Long.toString(counts[i]) + units.charAt(i) + rest;
      }
    }
    return time.toSeconds() + "s";
  }
}
