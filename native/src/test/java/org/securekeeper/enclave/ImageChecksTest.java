package org.securekeeper.enclave;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The build runs enclave/check.sh on the real library. This shows that each check can fail. */
@EnabledOnOs(value = OS.LINUX, architectures = "amd64")
class ImageChecksTest {
  private static final Path EDL = Path.of("../enclave-edl/securekeeper.edl");
  private static final String ECALL = "int securekeeper_call(void) { return 0; }";

  @TempDir Path dir;

  @Test
  void cleanLibraryPasses() throws Exception {
    Path library = compile(ECALL);
    assertThat(check("instructions", library)).isEqualTo(new Run(0, ""));
    assertThat(check("imports", library)).isEqualTo(new Run(0, ""));
    assertThat(check("interface", EDL, library)).isEqualTo(new Run(0, ""));
  }

  @ParameterizedTest
  @ValueSource(strings = {"cpuid", "syscall", "rdtsc", "rdtscp", "int $0x80", "sgdt (%rax)"})
  void instructionThatFaultsIsNamed(String instruction) throws Exception {
    Path library = compile("void culprit(void) { __asm__(\"" + instruction + "\"); }");
    assertFails(check("instructions", library), "in <culprit>");
  }

  @Test
  void fileWithNoCodeDoesNotPass() throws Exception {
    assertFails(check("instructions", compile("int data;")), "no code");
  }

  @Test
  void callIntoTheCLibraryIsNamed() throws Exception {
    assertFails(
        check("imports", compile("int getpid(void); int f(void) { return getpid(); }")), "getpid");
  }

  @Test
  void exportThatTheEdlLacksIsNamed() throws Exception {
    Path library = compile(ECALL + "void securekeeper_extra(void) {}");
    assertFails(check("interface", EDL, library), "securekeeper_extra");
  }

  @ParameterizedTest
  @CsvSource({
    "securekeeper_call(, securekeeper_other(, but the library exports",
    "size_t input_len, uint32_t input_len, other arguments",
    "trusted {, untrusted { void leak(void); }; trusted {, leak",
  })
  void changedEdlDisagrees(String from, String to, String complaint) throws Exception {
    Path edl = Files.writeString(dir.resolve("x.edl"), Files.readString(EDL).replace(from, to));
    assertFails(check("interface", edl, compile(ECALL)), complaint);
  }

  private Path compile(String source) throws Exception {
    Path library = dir.resolve("x.so");
    Run.ok(
        "cc", "-shared", "-nostdlib", Files.writeString(dir.resolve("x.c"), source), "-o", library);
    return library;
  }

  private static Run check(String name, Path... files) throws Exception {
    return files.length == 1
        ? Run.of("enclave/check.sh", name, files[0])
        : Run.of("enclave/check.sh", name, files[0], files[1]);
  }

  private static void assertFails(Run run, String complaint) {
    assertThat(run.exit()).isEqualTo(1);
    assertThat(run.output()).contains(complaint);
  }
}
