package org.securekeeper.enclave;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.securekeeper.base.NativeFiles;
import org.securekeeper.base.UnavailableException;

/** What an SGX enclave needs of its host. Each method throws {@link UnavailableException}. */
record SgxHost(Path root, Map<String, String> environment) {
  /** The image is compiled for these: see native/enclave/.cargo/config.toml. */
  private static final List<String> INSTRUCTIONS =
      List.of("adx", "aes", "avx2", "bmi1", "bmi2", "movbe", "pclmulqdq", "rdrand");

  private static final String SIMULATOR = "libsecurekeeper_simulator.so";

  static SgxHost local() {
    return new SgxHost(Path.of("/"), System.getenv());
  }

  void requireInstructions() {
    Set<String> flags = cpuFlags();
    List<String> missing = INSTRUCTIONS.stream().filter(flag -> !flags.contains(flag)).toList();
    if (!missing.isEmpty()) {
      throw new UnavailableException(
          "The CPU lacks %s. Use a newer x86-64 CPU, or pass the host's features to this virtual machine."
              .formatted(String.join(", ", missing)));
    }
  }

  void requireSgx() {
    if (!cpuFlags().containsAll(List.of("sgx", "sgx_lc"))) {
      throw new UnavailableException(
          "The CPU offers no SGX with flexible launch control. Use a machine with SGX2, such as a"
              + " Xeon Scalable of the 3rd generation or later, and enable SGX in its firmware.");
    }
  }

  void requireDriver() {
    requireDevice("dev/sgx_enclave", "Add the user to the device's group, usually sgx.");
  }

  /** Intel's quoting enclave needs this device, unless it runs in Intel's aesmd service. */
  void requireProvisioning() {
    if (!environment.containsKey("SGX_AESM_ADDR")) {
      requireDevice("dev/sgx_provision", IntelErrors.PROVISION_FIX);
    }
  }

  /** An enclave's code is mapped from the device, so the device's mount must allow code. */
  void requireExecutableDevice() {
    Optional<String> options =
        lines("proc/self/mounts").stream()
            .map(line -> line.split(" ", -1))
            .filter(mount -> mount[1].equals("/dev") || mount[1].equals("/dev/sgx_enclave"))
            .map(mount -> mount[3])
            .reduce((hidden, top) -> top);
    if (List.of(options.orElse("").split(",", -1)).contains("noexec")) {
      throw new UnavailableException(
          "/dev is mounted noexec, so no enclave's code can be mapped. Run `mount -o remount,exec"
              + " /dev`; under systemd, leave PrivateDevices off.");
    }
  }

  void requireQuoteProvider() {
    Path settings =
        root.resolve(environment.getOrDefault("QCNL_CONF_PATH", "etc/sgx_default_qcnl.conf"));
    if (!Files.isReadable(settings)) {
      throw new UnavailableException("There is no " + settings + ". " + Quotes.PROVIDER_FIX);
    }
  }

  long loadRuntime() {
    return load("libsgx_urts.so.2", "Install libsgx-urts from Intel's SGX package repository.");
  }

  /** The simulator is that of the SDK which built the jar: see native/enclave/build.sh. */
  long loadSimulator() {
    String fix = "Install the Intel SGX SDK, set SGX_SDK to its folder, and build again.";
    if (!NativeFiles.has(SIMULATOR)) {
      throw new UnavailableException("This build was made without the SGX SDK. " + fix);
    }
    return NativeFiles.load(SIMULATOR, path -> load(path.toString(), fix));
  }

  static long load(String library, String fix) {
    Bridge.load();
    try {
      return Bridge.loadRuntime(library.getBytes(System.getProperty("native.encoding")));
    } catch (IOException e) {
      throw new UnavailableException(
          "Cannot load the SGX runtime (" + e.getMessage() + "). " + fix, e);
    }
  }

  /** Opens it as the runtime will, since a cgroup or a security module can overrule its mode. */
  private void requireDevice(String name, String fix) {
    Path device = root.resolve(name);
    try {
      FileChannel.open(device, READ, WRITE).close();
    } catch (NoSuchFileException e) {
      throw new UnavailableException(
          "There is no %s. Run Linux 6.0 or later with CONFIG_X86_SGX; in a container, pass the device in."
              .formatted(device),
          e);
    } catch (AccessDeniedException e) {
      throw new UnavailableException("This user cannot open %s. %s".formatted(device, fix), e);
    } catch (IOException e) {
      throw new UnavailableException(
          "Cannot open %s. Allow the device in the container's or the systemd unit's list of devices."
              .formatted(e.getMessage()),
          e);
    }
  }

  private Set<String> cpuFlags() {
    return lines("proc/cpuinfo").stream()
        .filter(line -> line.startsWith("flags"))
        .limit(1)
        .flatMap(line -> Stream.of(line.split("\\s+", -1)))
        .collect(Collectors.toSet());
  }

  private List<String> lines(String name) {
    Path file = root.resolve(name);
    try {
      // A mount point's name may be any bytes.
      return Files.readAllLines(file, ISO_8859_1);
    } catch (IOException e) {
      throw new UnavailableException("Cannot read " + file + ". SGX needs x86-64 Linux.", e);
    }
  }
}
