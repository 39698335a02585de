package org.securekeeper.evidence;

import java.io.ByteArrayOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.SafeText;
import org.securekeeper.evidence.CollateralSource.Query;

/** Downloads collateral by version 4 of the API that Intel's service and its caches share. */
final class CollateralApi {
  static final String INTEL = "https://api.trustedservices.intel.com";

  /** For a whole answer. Five of them must fit in the minute that a replica waits for its owner. */
  static final Duration TIMEOUT = Duration.ofSeconds(10);

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Reply(URI uri, byte[] body, HttpHeaders headers) {}

  private final String base;
  private final Duration timeout;

  CollateralApi(URI address, Duration timeout) {
    String scheme = String.valueOf(address.getScheme());
    if (!scheme.matches("(?i)https?")
        || address.getHost() == null
        || address.getQuery() != null
        || address.getFragment() != null) {
      throw new IllegalArgumentException(
          "'" + address + "' is not a caching service's URL, such as https://pccs.example:8081");
    }
    this.base = address.toString().replaceFirst("(/sgx/certification/v[34])?/*$", "");
    this.timeout = timeout;
  }

  Collateral download(Query query) throws IOException {
    // It follows no redirect, so only the user's service and the root's own list are contacted.
    HttpClient http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    String update = "update=" + query.list().label();
    Reply tcbInfo = get(http, resource("tcb?fmspc=" + query.fmspc() + "&" + update));
    Reply pckCrl = get(http, resource("pckcrl?ca=" + query.ca() + "&encoding=der"));
    Reply qeIdentity = get(http, resource("qe/identity?" + update));
    Reply rootCrl = rootCrl(http, query.rootCrl());
    // Some caches keep the name that the header had in version 3.
    String issuers =
        tcbInfo
            .headers()
            .firstValue("TCB-Info-Issuer-Chain")
            .or(() -> tcbInfo.headers().firstValue("SGX-TCB-Info-Issuer-Chain"))
            .orElse("");
    return new Collateral(
        Collateral.crl(rootCrl.body(), rootCrl.uri()),
        Collateral.crl(pckCrl.body(), pckCrl.uri()),
        Collateral.certificates(issuers, "the TCB-Info-Issuer-Chain header from " + tcbInfo.uri()),
        Collateral.json(tcbInfo.body()),
        Collateral.json(qeIdentity.body()));
  }

  /** Intel's own service has no such resource; a PCCS adds it. */
  private Reply rootCrl(HttpClient http, @Nullable URI distributionPoint) throws IOException {
    try {
      return get(http, resource("rootcacrl"));
    } catch (FileNotFoundException absent) {
      if (distributionPoint == null) {
        throw absent;
      }
      try {
        return get(http, distributionPoint);
      } catch (IOException e) {
        throw new IOException(base + " has no rootcacrl, and " + e.getMessage(), e);
      }
    }
  }

  private URI resource(String name) {
    return URI.create(base + "/sgx/certification/v4/" + name);
  }

  private Reply get(HttpClient http, URI uri) throws IOException {
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    CompletableFuture<HttpResponse<Void>> exchange =
        http.sendAsync(
            HttpRequest.newBuilder(uri).build(),
            HttpResponse.BodyHandlers.ofByteArrayConsumer(
                chunk -> {
                  chunk.ifPresent(body::writeBytes);
                  if (body.size() > TextFile.MAX_BYTES) {
                    throw new IllegalStateException("the answer is longer than 4 MiB");
                  }
                }));
    String failed = "cannot fetch " + uri + ": ";
    try {
      HttpResponse<Void> response = exchange.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
      int status = response.statusCode();
      if (status == 200) {
        return new Reply(uri, body.toByteArray(), response.headers());
      }
      String why = failed + "HTTP " + status + meaning(status);
      throw status == 404 ? new FileNotFoundException(why) : new IOException(why);
    } catch (ExecutionException e) {
      throw new IOException(failed + reason(e), e);
    } catch (TimeoutException e) {
      throw new IOException(failed + "no whole answer in " + timeout.toSeconds() + " s", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException(failed + "interrupted");
    } finally {
      exchange.cancel(true);
    }
  }

  private static String meaning(int status) {
    return switch (status) {
      case 301, 302, 303, 307, 308 -> ". No redirect is followed, so name the final address";
      case 404 -> ". Check the address; a cache that works offline has only what it was given";
      case 429, 503 -> ". The service is busy or down, so try again later";
      case 502 -> ". The cache cannot reach Intel's service";
      default -> "";
    };
  }

  static String reason(ExecutionException failure) {
    Throwable cause = Objects.requireNonNullElse(failure.getCause(), failure);
    if (cause instanceof ConnectException) {
      return "no connection. Check the host name, the port and any proxy (-Dhttps.proxyHost)";
    }
    String text = SafeText.escape(Objects.toString(cause.getMessage(), cause.toString()));
    return cause instanceof SSLHandshakeException
        ? text + ". Its certificate must be in Java's trust store (-Djavax.net.ssl.trustStore)"
        : text;
  }

  @Override
  public String toString() {
    return base;
  }
}
