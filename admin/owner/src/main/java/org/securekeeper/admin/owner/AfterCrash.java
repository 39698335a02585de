package org.securekeeper.admin.owner;

import java.util.Arrays;
import java.util.Locale;
import org.securekeeper.base.SafeText;

/** Who proves that nothing was rolled back, once most ledgers have lost their memory. */
public enum AfterCrash {
  /** A person runs {@code ledger recover}, and all sessions end. */
  ASK,
  /** Each write waits for an attestation service, which then proves the data whole by itself. */
  WITNESS,
  /** The service takes the hosts' word, so they can drop recent writes. All sessions end. */
  TRUST_HOSTS;

  /** Takes {@code ask}, {@code witness} or {@code trust-hosts}. */
  public static AfterCrash parse(String text) {
    return Arrays.stream(values())
        .filter(it -> it.toString().equalsIgnoreCase(text))
        .findAny()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "'%s' is no choice for after a crash. Use ask, witness or trust-hosts."
                        .formatted(SafeText.escape(text))));
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
