package org.securekeeper.evidence;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Clock;
import java.util.Locale;

/** Where Intel's signed revocation lists and TCB information come from. There is no default. */
public abstract class CollateralSource {
  CollateralSource() {}

  /**
   * Finds the collateral for a quote.
   *
   * @param fmspc the platform's family, in lower-case hex
   * @param ca {@code processor} or {@code platform}
   */
  abstract Collateral fetch(String fmspc, String ca) throws IOException;

  /** Refuses every quote. Enough for backends without isolation. */
  public static CollateralSource none() {
    return new CollateralSource() {
      @Override
      Collateral fetch(String fmspc, String ca) throws IOException {
        throw new IOException(
            "no source of collateral is set; name a folder or a caching service that has the FMSPC %s and the %s CA"
                .formatted(fmspc, ca));
      }
    };
  }

  /** A folder of files, which is read anew for each quote. */
  public static CollateralSource files(Path folder) {
    return new CollateralFolder(folder);
  }

  /**
   * A caching service with the API of Intel's PCCS, version 4. Answers are kept for ten minutes.
   */
  public static CollateralSource service(URI address) {
    return new CollateralService(address, Clock.systemUTC());
  }

  /** A service for an {@code http} or {@code https} URL, and a folder for anything else. */
  public static CollateralSource parse(String location) {
    return location.toLowerCase(Locale.ROOT).matches("https?://.*")
        ? service(URI.create(location))
        : files(Path.of(location));
  }
}
