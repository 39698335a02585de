package org.securekeeper.enclave;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.base.NativeFiles;
import org.securekeeper.base.UnavailableException;

/** Whatever a host or a build lacks gets an error with the fix. */
class HostTest {
  @TempDir Path root;

  @Test
  void sgxWithoutSgxIsAnErrorAndNoFallback() {
    assumeFalse(Files.exists(Path.of("/dev/sgx_enclave")));
    assertUnavailable(() -> Enclave.create(Backend.SGX), "SGX");
  }

  @Test
  void labelsAreForgivingButNeverGuessed() {
    assertThat(Backend.fromLabel(" SGX-Sim\r")).isEqualTo(Backend.SGX_SIM);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Backend.fromLabel("sim"))
        .withMessageContaining("software, sgx-sim, sgx, nitro-sim or nitro");
    assertThat(Arrays.stream(Backend.values()).filter(Backend::isolates))
        .containsOnly(Backend.SGX, Backend.NITRO);
  }

  @Test
  void eachMissingPartIsNamedUntilItIsThere() throws IOException {
    SgxHost host = new SgxHost(root, Map.of());
    write("proc/cpuinfo", "processor\t: 0\nflags\t\t: aes avx2 bmi1 bmi2 movbe pclmulqdq sgx\n");
    assertUnavailable(host::requireInstructions, "lacks adx, rdrand.");
    assertUnavailable(host::requireSgx, "firmware");
    assertUnavailable(host::requireDriver, "CONFIG_X86_SGX");
    assertUnavailable(host::requireProvisioning, "dev/sgx_provision");
    assertUnavailable(host::requireQuoteProvider, "libsgx-dcap-default-qpl");

    write("proc/cpuinfo", "flags\t: adx aes avx2 bmi1 bmi2 movbe pclmulqdq rdrand sgx sgx_lc\n");
    write("dev/sgx_enclave", "");
    write("etc/sgx_default_qcnl.conf", "{}");
    write("dev/sgx_provision", "");
    host.requireProvisioning();
    host.requireInstructions();
    host.requireSgx();
    host.requireDriver();
    host.requireQuoteProvider();
  }

  @Test
  void intelsServiceNeedsNoProvisioningDeviceHere() {
    assertThatNoException()
        .isThrownBy(new SgxHost(root, Map.of("SGX_AESM_ADDR", "1"))::requireProvisioning);
  }

  @Test
  void onlyTheTopmostMountOfTheDeviceMustAllowCode() throws IOException {
    SgxHost host = new SgxHost(root, Map.of());
    String noexec = "udev /dev devtmpfs rw,nosuid,noexec,relatime 0 0\n";
    write("proc/self/mounts", noexec);
    assertUnavailable(host::requireExecutableDevice, "remount,exec");

    write("proc/self/mounts", noexec + "tmpfs /dev tmpfs rw 0 0\nshm /dev/shm tmpfs noexec 0 0\n");
    host.requireExecutableDevice();
  }

  @Test
  void missingRuntimeIsNamed() {
    String library = root.resolve("no sdk/libsgx_urts.so.2").toString();
    assertUnavailable(() -> SgxHost.load(library, "The fix."), library, "The fix.");
  }

  @Test
  void quoteMustCarryTheCertificateChain() {
    byte[] quote = new byte[1100];
    quote[1012] = 32;
    quote[1046] = 5;
    assertThat(Quotes.requireChain(quote)).isSameAs(quote);
    assertUnavailable(() -> Quotes.requireChain(Arrays.copyOf(quote, 1047)), "PCCS");
    quote[1046] = 3;
    assertUnavailable(() -> Quotes.requireChain(quote), "PCCS");
  }

  @Test
  void unpackingLeavesNothingBehindAndExplainsFailure() {
    long size = NativeFiles.load(Bridge.LIBRARY, root, path -> path.toFile().length());
    assertThat(size).isEqualTo(NativeFiles.read(Bridge.LIBRARY).length);
    assertUnavailable(
        () ->
            NativeFiles.load(
                Bridge.LIBRARY,
                root,
                path -> {
                  throw new UnsatisfiedLinkError("failed to map segment from shared object");
                }),
        "noexec",
        "-Djava.io.tmpdir");
    assertThat(root).isEmptyDirectory();
    assertUnavailable(
        () -> NativeFiles.load(Bridge.LIBRARY, root.resolve("gone"), path -> path), "writable");
    assertUnavailable(
        () -> NativeFiles.load("libabsent.so", path -> path), System.getProperty("os.arch"));
  }

  private void write(String name, String content) throws IOException {
    Files.createDirectories(root.resolve(name).getParent());
    Files.writeString(root.resolve(name), content);
  }

  private static void assertUnavailable(ThrowingCallable action, String... words) {
    assertThatThrownBy(action)
        .isInstanceOf(UnavailableException.class)
        .hasMessageContainingAll(words);
  }
}
