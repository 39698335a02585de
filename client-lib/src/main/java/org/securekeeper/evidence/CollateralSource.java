package org.securekeeper.evidence;

import java.net.URI;
import java.nio.file.Path;
import java.util.Locale;

/** Where Intel's signed revocation lists and TCB information come from. There is no default. */
public abstract class CollateralSource {
  CollateralSource() {}

  /** Refuses every quote. Enough for backends without isolation. */
  public static CollateralSource none() {
    return new CollateralSource() {};
  }

  /** A folder of files, which is read anew for each quote. */
  public static CollateralSource files(Path folder) {
    return new CollateralSource() {};
  }

  /** A caching service with the API of Intel's PCCS, version 4. */
  public static CollateralSource service(URI address) {
    return new CollateralSource() {};
  }

  /** A service for an {@code http} or {@code https} URL, and a folder for anything else. */
  public static CollateralSource parse(String location) {
    return location.toLowerCase(Locale.ROOT).matches("https?://.*")
        ? service(URI.create(location))
        : files(Path.of(location));
  }
}
