package org.securekeeper.evidence;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.securekeeper.evidence.Refusals.assertRefused;

import com.google.gson.GsonBuilder;
import com.google.gson.JsonParser;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real quote under Intel's real root, with its collateral in files and behind a service. */
class RealQuoteTest {
  private static final byte[] INTEL_ROOT = {};

  @TempDir Path folder;
  private final IntelSample sample = IntelSample.load();
  private final AtomicInteger requests = new AtomicInteger();
  private volatile boolean outage;
  private HttpServer service;

  RealQuoteTest() throws IOException {}

  @BeforeEach
  void publish() throws IOException {
    Files.write(folder.resolve("root.crl"), der("root_ca_crl"));
    Files.write(folder.resolve("pck-processor.crl"), der("pck_crl"));
    Files.writeString(folder.resolve("tcb-signing.pem"), sample.get("tcb_info_issuer_chain"));
    Files.writeString(folder.resolve("tcb-00A067110000.json"), sample.tcbInfo());
    Files.writeString(folder.resolve("qe-identity.json"), sample.qeIdentity());
    service = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    service.createContext("/sgx/certification/v4/", this::serve);
    service.start();
  }

  @AfterEach
  void stop() {
    service.stop(0);
  }

  @Test
  void acceptsItWithCollateralFromFiles() throws Exception {
    Report report = verify(CollateralSource.parse(folder.toString()));
    assertThat(report.hardware().tcbStatus()).isEqualTo("ConfigurationAndSWHardeningNeeded");
    assertThat(report.hardware().advisories()).containsExactly("INTEL-SA-00289", "INTEL-SA-00615");
    assertThat(report.hardware().platform()).matches("[0-9a-f]{32}");
    assertThat(report.measurement()).isEqualTo(HexFormat.of().formatHex(sample.quote(), 112, 144));
    assertThat(report.reportData()).isEqualTo(HexFormat.of().formatHex(sample.quote(), 368, 432));
  }

  @Test
  void acceptsFilesAsPeopleSaveThem() throws Exception {
    Report expected = verify(CollateralSource.files(folder));
    String pretty =
        new GsonBuilder()
            .setPrettyPrinting()
            .create()
            .toJson(JsonParser.parseString(sample.qeIdentity()));
    Files.writeString(folder.resolve("qe-identity.json"), pretty.replace("\n", "\r\n"), UTF_16);
    Files.writeString(folder.resolve("root.crl"), "\uFEFF" + sample.get("root_ca_crl") + "\r\n");
    Files.writeString(
        folder.resolve("pck-processor.crl"),
        "Fetched today\n-----BEGIN X509 CRL-----\n%s\n-----END X509 CRL-----\n"
            .formatted(Base64.getMimeEncoder().encodeToString(der("pck_crl"))));
    Files.writeString(folder.resolve("tcb-signing.pem"), issuerHeader() + "\r\n");
    assertThat(verify(CollateralSource.files(folder))).isEqualTo(expected);
  }

  @Test
  void refusesItOnceItsCollateralHasEnded() {
    Instant later = IntelSample.VALID_AT.plus(Duration.ofDays(30));
    assertRefused(Check.COLLATERAL, "expired", () -> verify(CollateralSource.files(folder), later));
  }

  @Test
  void namesTheCollateralThatIsMissing() throws IOException {
    assertRefused(Check.COLLATERAL, IntelSample.FMSPC, () -> verify(CollateralSource.none()));
    Files.writeString(folder.resolve("qe-identity.json"), "<html>Sign in</html>");
    CollateralSource files = CollateralSource.files(folder);
    assertRefused(Check.COLLATERAL, "expected JSON with enclaveIdentity", () -> verify(files));
    Files.delete(folder.resolve("pck-processor.crl"));
    assertRefused(Check.COLLATERAL, "pck-processor.crl does not exist", () -> verify(files));
  }

  @Test
  void acceptsItWithCollateralFromAService() throws Exception {
    Report expected = verify(CollateralSource.files(folder));
    assertThat(verify(CollateralSource.parse(url()))).isEqualTo(expected);
    assertThat(verify(CollateralSource.parse(url() + "/sgx/certification/v4/")))
        .isEqualTo(expected);
  }

  @Test
  void keepsAServicesAnswersAndOutlastsAnOutage() throws Exception {
    AtomicReference<Instant> now = new AtomicReference<>(Instant.EPOCH);
    CollateralSource source = new CollateralService(URI.create(url()), now::get);
    Report first = verify(source);
    verify(source);
    assertThat(requests).hasValue(4);

    outage = true;
    now.set(Instant.EPOCH.plus(CollateralService.KEEP));
    assertThat(verify(source)).isEqualTo(first);
    assertThat(requests).hasValue(5);
    assertThatIOException()
        .isThrownBy(() -> source.fetch("000000000000", "processor"))
        .withMessageContainingAll(url(), "HTTP 503");
  }

  private Report verify(CollateralSource source) throws Exception {
    return verify(source, IntelSample.VALID_AT);
  }

  private Report verify(CollateralSource source, Instant now) throws Exception {
    return new DcapQuotes(source, Clock.fixed(now, ZoneOffset.UTC), INTEL_ROOT)
        .verify(sample.quote());
  }

  private void serve(HttpExchange exchange) throws IOException {
    requests.incrementAndGet();
    Map<String, byte[]> resources =
        Map.of(
            "tcb?fmspc=" + IntelSample.FMSPC,
            sample.tcbInfo().getBytes(UTF_8),
            "qe/identity",
            sample.qeIdentity().getBytes(UTF_8),
            "rootcacrl",
            sample.get("root_ca_crl").getBytes(UTF_8),
            "pckcrl?ca=processor&encoding=der",
            der("pck_crl"));
    byte[] body = resources.get(exchange.getRequestURI().toString().replaceFirst(".*/v4/", ""));
    try (exchange) {
      if (outage || body == null) {
        exchange.sendResponseHeaders(outage ? 503 : 404, -1);
        return;
      }
      exchange.getResponseHeaders().add("TCB-Info-Issuer-Chain", issuerHeader());
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
    }
  }

  private String issuerHeader() {
    return URLEncoder.encode(sample.get("tcb_info_issuer_chain"), UTF_8).replace("+", "%20");
  }

  private byte[] der(String key) {
    return HexFormat.of().parseHex(sample.get(key));
  }

  private String url() {
    return "http://127.0.0.1:" + service.getAddress().getPort();
  }
}
