package org.securekeeper.enclave;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** A Linux kernel with its modules, which has all that the guest needs on Nitro. */
public final class NitroKernel {
  private static final int MAX_BYTES = 64 << 20;

  /** Nitro has no PCI and no ACPI. It names its CPUs in an MP table, and its devices by words. */
  static final List<String> BUILT_IN =
      List.of(
          "X86_64",
          "X86_MPPARSE",
          "VIRTIO_MMIO",
          "VIRTIO_MMIO_CMDLINE_DEVICES",
          "BLK_DEV_INITRD",
          "BINFMT_ELF",
          "DEVTMPFS",
          "FUTEX");

  /** The option of each driver, and its module. */
  static final List<Map.Entry<String, String>> DRIVERS =
      List.of(
          Map.entry("VSOCKETS", "vsock"),
          Map.entry("VIRTIO_VSOCKETS_COMMON", "vmw_vsock_virtio_transport_common"),
          Map.entry("VIRTIO_VSOCKETS", "vmw_vsock_virtio_transport"),
          Map.entry("NSM", "nsm"));

  private final byte[] content;
  private final List<byte[]> modules = new ArrayList<>();

  /**
   * Reads and checks the files.
   *
   * @param config the kernel's build configuration
   * @param modules in the order in which they are loaded
   * @throws IllegalArgumentException with the cause and the fix, if this cannot work on Nitro
   */
  public NitroKernel(Path kernel, Path config, List<Path> modules) throws IOException {
    content = read(kernel);
    if (!text(content).startsWith("HdrS", 0x202)) {
      throw new IllegalArgumentException(kernel + " is no bzImage for x86-64. Give such a kernel.");
    }
    List<String> names = new ArrayList<>();
    for (Path module : modules) {
      byte[] code = read(module);
      if (!text(code).startsWith("\177ELF")) {
        throw new IllegalArgumentException(
            module + " is no kernel module. If it is compressed, unpack it.");
      }
      this.modules.add(code);
      names.add(String.valueOf(module.getFileName()).replaceFirst("\\.ko$", ""));
    }
    Set<String> lines = text(read(config)).lines().map(String::strip).collect(Collectors.toSet());
    List<String> lacking =
        BUILT_IN.stream().map(NitroKernel::builtIn).filter(it -> !lines.contains(it)).toList();
    if (!lacking.isEmpty()) {
      throw new IllegalArgumentException(
          "This kernel cannot work on Nitro: %s lacks %s. Use AWS's kernel, or build one with those."
              .formatted(config, String.join(", ", lacking)));
    }
    for (Map.Entry<String, String> driver : DRIVERS) {
      if (!lines.contains(builtIn(driver.getKey())) && !names.contains(driver.getValue())) {
        throw new IllegalArgumentException(
            "This kernel lacks %s, so give its module with --module %s.ko."
                .formatted(builtIn(driver.getKey()), driver.getValue()));
      }
    }
  }

  byte[] content() {
    return content;
  }

  List<byte[]> modules() {
    return modules;
  }

  private static String builtIn(String option) {
    return "CONFIG_" + option + "=y";
  }

  private static String text(byte[] bytes) {
    return new String(bytes, ISO_8859_1);
  }

  private static byte[] read(Path file) throws IOException {
    if (!Files.isRegularFile(file) || Files.size(file) > MAX_BYTES) {
      throw new IllegalArgumentException(file + " is no file of up to 64 MiB. Check its path.");
    }
    return Files.readAllBytes(file);
  }
}
