package org.securekeeper.evidence;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.securekeeper.evidence.Refusals.assertRefused;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** Documents that AWS has signed, as bytes or in Base64, under the root that a release has. */
@EnabledIfEnvironmentVariable(named = "NITRO_DOCUMENTS", matches = ".+")
class RealDocumentsTest {
  private static final long HOURS_4 = 4 * 3600;

  @Test
  void goodOnesPassAtTheirOwnTimeAndUnaltered() throws Exception {
    for (byte[] document : documents("good")) {
      Instant made = made(document);
      Report report = at(made).verify(document, true);
      assertThat(report.measurement()).hasSize(96);
      assertThat(at(made.plusSeconds(HOURS_4)).verify(document, false)).isEqualTo(report);
      assertRefused(
          Check.QUOTE, "has ended", () -> at(made.plusSeconds(HOURS_4)).verify(document, true));

      // The module's id starts with the parent's, of which AWS makes PCR4.
      String text = new String(document, ISO_8859_1);
      int id = text.indexOf("module_id") + "module_id".length() + 2;
      String instance = text.substring(id, text.indexOf("-enc", id));
      TrustPolicy policy =
          TrustPolicy.forHardware()
              .withMeasurements(List.of(report.measurement()))
              .withPlatforms(List.of(instance));
      Validator.Occasion asOwner = new Validator.Occasion(policy, true, true);
      assertThat(at(made).read(document, asOwner).platform()).isEqualTo(instance);

      document[id + 3] ^= 1;
      assertRefused(Check.QUOTE, "signature is wrong", () -> at(made).verify(document, true));
    }
  }

  @Test
  void thoseOfDebugEnclavesAreGenuineAndRefused() throws Exception {
    for (byte[] document : documents("debug")) {
      Instant made = made(document);
      assertRefused(Check.DEBUG, "debug mode", () -> at(made).verify(document, true));
    }
  }

  private static Instant made(byte[] document) throws EvidenceRefusedException {
    return Instant.ofEpochSecond(
        NativeVerifier.call(NativeVerifier.VERIFY_NITRO_AS_MADE, document, new byte[0])
            .number("made"));
  }

  private static NitroValidator at(Instant now) {
    return new NitroValidator(Clock.fixed(now, ZoneOffset.UTC), Root.trusted);
  }

  private static List<byte[]> documents(String kind) throws IOException {
    List<byte[]> documents = new ArrayList<>();
    try (Stream<Path> files = Files.list(Path.of(System.getenv("NITRO_DOCUMENTS"), kind))) {
      for (Path file : files.toList()) {
        byte[] content = Files.readAllBytes(file);
        documents.add(content[0] < 0 ? content : Base64.getMimeDecoder().decode(content));
      }
    }
    assertThat(documents).isNotEmpty();
    return documents;
  }
}
