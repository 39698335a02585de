package org.securekeeper.evidence;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.UnaryOperator;
import org.bouncycastle.asn1.x509.CRLDistPoint;
import org.bouncycastle.asn1.x509.DistributionPoint;
import org.bouncycastle.asn1.x509.DistributionPointName;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;

/**
 * Serves a test platform's collateral on loopback, with the parameter checks, encodings and status
 * codes of the controllers of Intel's PCCS. The platform's root names this server for its own list.
 */
public final class TestService implements AutoCloseable {
  public static final int STANDARD_EVALUATION = 17;
  public static final int EARLY_EVALUATION = 21;

  private static final String API = "/sgx/certification/v4/";
  private static final String ROOT_CRL = "/TestRootCA.der";

  public final TestPlatform platform;
  public final List<String> requests = new CopyOnWriteArrayList<>();

  /** Intel's own service has no such resource. */
  public volatile boolean hasRootCaCrl = true;

  /** Every answer waits for this. */
  public volatile CompletableFuture<Void> gate = CompletableFuture.completedFuture(null);

  /** If not zero, the status of every answer. */
  public volatile int failure;

  volatile String issuerHeader = "TCB-Info-Issuer-Chain";
  volatile UnaryOperator<String> escaping =
      pem -> URLEncoder.encode(pem, UTF_8).replace("+", "%20");
  volatile UnaryOperator<byte[]> pckCrlForm = der -> der;
  volatile UnaryOperator<byte[]> tcbInfoForm = json -> json;

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

  public TestService() throws Exception {
    GeneralName name = new GeneralName(GeneralName.uniformResourceIdentifier, url() + ROOT_CRL);
    DistributionPoint[] points = {
      new DistributionPoint(new DistributionPointName(new GeneralNames(name)), null, null)
    };
    Extension crl =
        Extension.create(Extension.cRLDistributionPoints, false, new CRLDistPoint(points));
    platform = new TestPlatform(TestCa.root("Test root", crl));
    server.setExecutor(threads);
    server.createContext("/", this::serve);
    server.start();
  }

  public URI url() {
    return URI.create("http://127.0.0.1:" + server.getAddress().getPort());
  }

  @Override
  public void close() {
    gate.complete(null);
    server.stop(0);
    threads.shutdownNow();
  }

  private void serve(HttpExchange exchange) throws IOException {
    requests.add(exchange.getRequestURI().toString().replace(API, ""));
    gate.join();
    try (exchange) {
      byte[] body = answer(exchange);
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
    } catch (Exception e) {
      throw new IOException(e);
    }
  }

  private synchronized byte[] answer(HttpExchange exchange) throws Exception {
    Map<String, String> query = new HashMap<>();
    for (String pair : String.valueOf(exchange.getRequestURI().getQuery()).split("&", -1)) {
      query.put(
          pair.replaceFirst("=.*", ""), pair.replaceFirst(".*=", "").toLowerCase(Locale.ROOT));
    }
    String update = query.getOrDefault("update", "standard");
    require(exchange, failure == 0, failure);
    require(exchange, update.matches("standard|early"), 400);
    platform.tcbEvaluation = update.equals("early") ? EARLY_EVALUATION : STANDARD_EVALUATION;
    platform.qeEvaluation = platform.tcbEvaluation;
    Collateral collateral = platform.collateral();
    String path = exchange.getRequestURI().getPath();
    switch (path) {
      case API + "tcb" -> {
        require(exchange, query.getOrDefault("fmspc", "").length() == 12, 400);
        require(exchange, TestPlatform.FMSPC.equals(query.get("fmspc")), 404);
        String chain = escaping.apply(new String(collateral.signers(), UTF_8));
        exchange.getResponseHeaders().add(issuerHeader, chain);
        return tcbInfoForm.apply(collateral.tcbInfo());
      }
      case API + "pckcrl" -> {
        require(exchange, query.getOrDefault("ca", "").matches("processor|platform"), 400);
        require(exchange, "processor".equals(query.get("ca")), 404);
        byte[] der = collateral.pckCrl();
        return "der".equals(query.get("encoding")) ? pckCrlForm.apply(der) : hex(der);
      }
      case API + "qe/identity" -> {
        return collateral.qeIdentity();
      }
      case ROOT_CRL -> {
        return collateral.rootCrl();
      }
      default -> {
        require(exchange, hasRootCaCrl && path.equals(API + "rootcacrl"), 404);
        return hex(collateral.rootCrl());
      }
    }
  }

  private static void require(HttpExchange exchange, boolean ok, int status) throws IOException {
    if (!ok) {
      exchange.getResponseHeaders().add("Location", "/elsewhere");
      exchange.getResponseHeaders().add("Connection", "close");
      exchange.sendResponseHeaders(status, -1);
      throw new IOException("answered " + status);
    }
  }

  static byte[] hex(byte[] der) {
    return HexFormat.of().formatHex(der).getBytes(UTF_8);
  }
}
