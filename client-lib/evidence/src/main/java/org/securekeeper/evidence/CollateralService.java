package org.securekeeper.evidence;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** Collateral from a caching service with the API of Intel's PCCS, version 4. */
final class CollateralService extends CollateralSource {
  static final Duration KEEP = Duration.ofMinutes(10);
  private static final int TIMEOUT_MILLIS = 10_000;
  // The host chooses the FMSPC in a quote that is not yet verified, so the cache needs a bound.
  private static final int MAX_FAMILIES = 64;
  private static final String API = "/sgx/certification/v4";

  private record Cached(Collateral collateral, Instant until) {}

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Reply(URI uri, byte[] body, String issuers) {}

  private final String base;
  private final InstantSource clock;
  private final Map<String, Cached> cache = new HashMap<>();

  CollateralService(URI address, InstantSource clock) {
    String scheme = String.valueOf(address.getScheme());
    if (!scheme.matches("(?i)https?") || address.getHost() == null || address.getQuery() != null) {
      throw new IllegalArgumentException(
          "'" + address + "' is not a caching service's URL, such as https://pccs.example:8081");
    }
    this.base = address.toString().replaceFirst("(" + API + ")?/*$", "") + API + "/";
    this.clock = clock;
  }

  @Override
  synchronized Collateral fetch(String fmspc, String ca) throws IOException {
    String family = fmspc + " " + ca;
    Cached cached = cache.get(family);
    if (cached != null && clock.instant().isBefore(cached.until())) {
      return cached.collateral();
    }
    Collateral collateral;
    try {
      collateral = download(fmspc, ca);
    } catch (IOException e) {
      if (cached == null) {
        throw e;
      }
      // An outage need not stop renewals: the verifier refuses this copy once Intel's dates end.
      collateral = cached.collateral();
    }
    if (cached == null && cache.size() >= MAX_FAMILIES) {
      cache.clear();
    }
    cache.put(family, new Cached(collateral, clock.instant().plus(KEEP)));
    return collateral;
  }

  private Collateral download(String fmspc, String ca) throws IOException {
    Reply tcbInfo = get("tcb?fmspc=" + fmspc);
    Reply rootCrl = get("rootcacrl");
    Reply pckCrl = get("pckcrl?ca=" + ca + "&encoding=der");
    return new Collateral(
        Collateral.crl(rootCrl.body(), rootCrl.uri()),
        Collateral.crl(pckCrl.body(), pckCrl.uri()),
        Collateral.certificates(tcbInfo.issuers(), "the issuer chain from " + tcbInfo.uri()),
        tcbInfo.body(),
        get("qe/identity").body());
  }

  private Reply get(String resource) throws IOException {
    URI uri = URI.create(base + resource);
    HttpURLConnection http = (HttpURLConnection) uri.toURL().openConnection();
    http.setConnectTimeout(TIMEOUT_MILLIS);
    http.setReadTimeout(TIMEOUT_MILLIS);
    // Only the host that the user named is ever contacted.
    http.setInstanceFollowRedirects(false);
    try {
      if (http.getResponseCode() != HttpURLConnection.HTTP_OK) {
        throw new IOException("HTTP " + http.getResponseCode());
      }
      try (InputStream in = http.getInputStream()) {
        byte[] body = in.readNBytes(TextFile.MAX_BYTES + 1);
        if (body.length > TextFile.MAX_BYTES) {
          throw new IOException("the answer is too long");
        }
        String issuers = http.getHeaderField("TCB-Info-Issuer-Chain");
        return new Reply(uri, body, Objects.requireNonNullElse(issuers, ""));
      }
    } catch (IOException e) {
      throw new IOException("cannot fetch " + uri + ": " + e.getMessage(), e);
    } finally {
      http.disconnect();
    }
  }
}
