package org.securekeeper.evidence;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Clock;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Where Intel's signed revocation lists and TCB information come from. There is no default. */
public abstract class CollateralSource {
  CollateralSource() {}

  /**
   * What a quote needs.
   *
   * @param fmspc the platform's family, in lower-case hex
   * @param ca {@code processor} or {@code platform}
   * @param rootCrl where the trusted root publishes its revocation list
   */
  record Query(String fmspc, String ca, TcbList list, @Nullable URI rootCrl) {}

  /** The newest collateral, which may still be on its way, and the copy from before that. */
  record Supply(CompletableFuture<Collateral> newest, @Nullable Collateral earlier) {}

  /** Never waits for the network. */
  abstract Supply supply(Query query) throws IOException;

  /** Refuses every quote. Enough for backends without isolation. */
  public static CollateralSource none() {
    return new CollateralSource() {
      @Override
      Supply supply(Query query) throws IOException {
        throw new IOException(
            "no source of collateral is set; name a folder or a caching service that has the FMSPC %s and the %s CA"
                .formatted(query.fmspc(), query.ca()));
      }
    };
  }

  /** A folder of files, which is read anew for each quote. */
  public static CollateralSource files(Path folder) {
    return new CollateralFolder(folder);
  }

  /**
   * Intel's own service, or a cache with its API (a PCCS), version 4. Answers are kept for ten
   * minutes.
   */
  public static CollateralSource service(URI address) {
    return new CollateralService(
        new CollateralApi(address, CollateralApi.TIMEOUT), Clock.systemUTC());
  }

  /** A service for an {@code http} or {@code https} URL, and a folder for anything else. */
  public static CollateralSource parse(String location) {
    return location.toLowerCase(Locale.ROOT).matches("https?://.*")
        ? service(URI.create(location))
        : files(Path.of(location));
  }
}
