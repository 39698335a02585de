package org.securekeeper.sgx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.enclave.Backend;

class PlatformCommandsTest {
  @TempDir Path dir;

  @Test
  void doctorPassesTheBackendUnderTestAndSaysThatItDoesNotIsolate() {
    Outcome doctor = Cli.run("doctor", "--backend", TestClusters.backend());
    assertThat(doctor.exit()).isZero();
    assertThat(doctor.out())
        .contains("ok       trial enclave", "no isolation")
        .doesNotContain("MISSING");
  }

  @Test
  void theFullTrialSaysWhichStepsProveNothingWithoutHardware() {
    assertThat(Cli.run("doctor", "--full", "--backend", TestClusters.backend()).succeeded().out())
        .containsSubsequence(
            "no proof start an enclave",
            "no proof grow its heap",
            "no proof make a quote",
            "no proof verify the quote",
            "no proof get keys and seal them",
            "ok       serve a client",
            "no proof unseal the keys");
  }

  @Test
  void doctorRefusesOptionsThatWouldHaveNoEffect() {
    assertThat(Cli.run("doctor", "--platform-id", "--backend", "software").failed().err())
        .contains("only the sgx and nitro backends have a platform");
    assertThat(Cli.run("doctor", "--collateral", dir).failed().err()).contains("goes with --full");
  }

  @Test
  void doctorListsAllThatAHostWithoutSgxLacks() {
    assumeFalse(Files.exists(Path.of("/dev/sgx_enclave")));
    Outcome doctor = Cli.run("doctor");
    assertThat(doctor.exit()).isEqualTo(1);
    assertThat(doctor.out())
        .contains("MISSING  driver", "SGX runtime", "quote library", "quote provider", "cannot run")
        .doesNotContain("trial enclave");
  }

  @Test
  void measurePrintsTheBuildsMeasurementAlone() {
    Backend backend = TestClusters.backend();
    assertThat(Cli.run("measure", "--backend", backend).out())
        .isEqualTo(HexFormat.of().formatHex(backend.measurement()) + "\n");
  }

  @Test
  void measureReadsAnImageAndRefusesEveryShorterOne() throws Exception {
    byte[] image = image();
    Path file = Files.write(dir.resolve("an image.so"), image);
    assertThat(Cli.run("measure", file).out()).isEqualTo("ab".repeat(32) + "\n");

    for (int length : new int[] {0, 3, 50, 100, 140, 160, image.length - 1}) {
      Files.write(file, Arrays.copyOf(image, length));
      assertRefused(Cli.run("measure", file), "Cannot measure");
    }
  }

  @Test
  void mistakesAreNamed() throws Exception {
    assertRefused(Cli.run("measure", dir.resolve("absent")), "There is no file");
    assertRefused(Cli.run("measure", dir), "Cannot read");
    assertRefused(
        Cli.run("measure", Files.writeString(dir.resolve("text"), "hello")), "not an ELF");
    assertRefused(Cli.run("measure", dir, "--backend", "sgx"), "not both");
    assertRefused(
        Cli.run("doctor", "--backend", "tdx"), "software, sgx-sim, sgx, nitro-sim or nitro");
  }

  /** An ELF header, one note section, and the SDK's metadata as far as the measurement. */
  private static byte[] image() {
    ByteBuffer elf = ByteBuffer.allocate(153 + 1024 + 32).order(ByteOrder.LITTLE_ENDIAN);
    elf.putInt(0, 0x464c457f).putLong(40, 64).putShort(58, (short) 64).putShort(60, (short) 1);
    elf.putInt(64 + 4, 7).putLong(64 + 24, 128);
    elf.put(140, "sgx_metadata".getBytes(StandardCharsets.US_ASCII));
    elf.putLong(153, 0x86A80294635D0E4CL);
    Arrays.fill(elf.array(), 153 + 1024, elf.capacity(), (byte) 0xab);
    return elf.array();
  }

  private static void assertRefused(Outcome outcome, String words) {
    assertThat(outcome.exit()).isEqualTo(1);
    assertThat(outcome.err()).contains(words).doesNotContain("\tat ");
  }
}
