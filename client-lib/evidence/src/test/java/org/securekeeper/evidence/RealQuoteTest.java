package org.securekeeper.evidence;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.securekeeper.evidence.Refusals.assertRefused;

import com.google.gson.GsonBuilder;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.HexFormat;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real quote under Intel's real root, with its collateral in files. */
class RealQuoteTest {
  @TempDir Path folder;
  private final IntelSample sample = IntelSample.load();

  RealQuoteTest() throws IOException {}

  @BeforeEach
  void publish() throws IOException {
    Files.write(folder.resolve("root.crl"), der("root_ca_crl"));
    Files.write(folder.resolve("pck-processor.crl"), der("pck_crl"));
    Files.writeString(folder.resolve("tcb-signing.pem"), sample.get("tcb_info_issuer_chain"));
    Files.writeString(folder.resolve("tcb-00A067110000.json"), sample.tcbInfo());
    Files.writeString(folder.resolve("qe-identity.json"), sample.qeIdentity());
  }

  @Test
  void acceptsItWithCollateralFromFiles() throws Exception {
    Report report = verify(CollateralSource.parse(folder.toString()));
    assertThat(report.sgx().tcbStatus()).isEqualTo("ConfigurationAndSWHardeningNeeded");
    assertThat(report.sgx().advisories()).containsExactly("INTEL-SA-00289", "INTEL-SA-00615");
    assertThat(report.platform()).matches("[0-9a-f]{32}");
    assertThat(report.sgx().launch()).isEqualTo(new Launch(5, 0xe7, 0, false));
    assertThat(report.sgx().evaluation()).isEqualTo(17);
    assertThat(QuotedPlatform.of(sample.quote()))
        .isEqualTo(new QuotedPlatform(report.platform(), IntelSample.FMSPC, "processor"));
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
  void refusesAFileWithASecondListBehindTheFirst() throws Exception {
    Files.write(folder.resolve("root.crl"), der("pck_crl"), StandardOpenOption.APPEND);
    assertRefused(Check.COLLATERAL, "nothing else", () -> verify(CollateralSource.files(folder)));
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
  void theRootsListIsFetchedFromWhereIntelsRootSays() throws Exception {
    Path file = sample.folder().resolveSibling("src/TrustedRootCA.der");
    assertThat(Root.INTEL.crl()).isEqualTo(TestRoot.of(Pem.certificates(file).get(0)).crl());
  }

  private Report verify(CollateralSource source) throws Exception {
    return verify(source, IntelSample.VALID_AT);
  }

  private Report verify(CollateralSource source, Instant now) throws Exception {
    return new DcapQuotes(source, Clock.fixed(now, ZoneOffset.UTC), Root.INTEL)
        .verify(sample.quote(), TcbList.STANDARD, true);
  }

  private String issuerHeader() {
    return URLEncoder.encode(sample.get("tcb_info_issuer_chain"), UTF_8).replace("+", "%20");
  }

  private byte[] der(String key) {
    return HexFormat.of().parseHex(sample.get(key));
  }
}
