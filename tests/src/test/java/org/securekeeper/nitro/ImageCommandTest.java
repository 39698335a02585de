package org.securekeeper.nitro;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Outcome;

/** From a kernel to an owner's trust. The rehearsal boots such an image. */
class ImageCommandTest {
  /** Of AWS's configuration, whose nsm driver is a module. */
  static final List<String> OPTIONS =
      List.of(
          "X86_64",
          "X86_MPPARSE",
          "VIRTIO_MMIO",
          "VIRTIO_MMIO_CMDLINE_DEVICES",
          "BLK_DEV_INITRD",
          "BINFMT_ELF",
          "DEVTMPFS",
          "FUTEX",
          "VSOCKETS",
          "VIRTIO_VSOCKETS",
          "VIRTIO_VSOCKETS_COMMON");

  @TempDir Path dir;
  private Path kernel;
  private Path module;

  @BeforeEach
  void writeAKernel() throws IOException {
    kernel = Files.writeString(dir.resolve("bzImage"), " ".repeat(0x202) + "HdrS");
    module = Files.writeString(dir.resolve("nsm.ko"), "\177ELF");
    configure(OPTIONS);
  }

  @Test
  void theSameInputsGiveTheSameBytesAndOthersAnotherMeasurement() throws IOException {
    String printed = image("one").succeeded().out();
    image("two").succeeded();
    assertThat(dir.resolve("one")).hasSameBinaryContentAs(dir.resolve("two"));
    assertThat(printed).contains(measure("one")).contains("PCR0", "PCR1", "PCR2");
    assertThat(image("one").failed().err()).contains("exists already");

    Files.writeString(module, "\177ELF, changed");
    image("three").succeeded();
    assertThat(measure("three")).hasSize(96).isNotEqualTo(measure("one"));
  }

  @Test
  void aKernelThatCannotWorkIsRefused() throws IOException {
    for (String option : OPTIONS) {
      configure(OPTIONS.stream().filter(other -> !other.equals(option)).toList());
      assertThat(image("no").failed().err()).contains("lacks CONFIG_" + option + "=y");
    }
    configure(OPTIONS);
    assertThat(Cli.run("image", "--kernel", kernel, "--out", dir.resolve("no")).failed().err())
        .contains("--module nsm.ko");
    Files.writeString(module, "7zXZ");
    assertThat(image("no").failed().err()).contains("unpack it");
    Files.writeString(kernel, "\177ELF");
    assertThat(image("no").failed().err()).contains("is no bzImage");
    assertThat(dir.resolve("no")).doesNotExist();
  }

  @Test
  void aDamagedImageHasNoMeasurement() throws IOException {
    image("one").succeeded();
    byte[] whole = Files.readAllBytes(dir.resolve("one"));
    for (int length : new int[] {4, 548, whole.length - 1}) {
      Path cut = Files.write(dir.resolve("cut"), Arrays.copyOf(whole, length));
      assertThat(Cli.run("measure", cut).failed().err()).contains("cut short or damaged");
    }
  }

  @Test
  void theOwnerIsToldThatItTrustsAws() {
    image("one").succeeded();
    Path owner = dir.resolve("owner");
    Cli.run("init", "--owner", owner, "--insecure-no-passphrase").succeeded();
    assertThat(Cli.run("trust", "add", "--owner", owner, "--this-build", "nitro").failed().err())
        .contains("depends on its kernel");
    assertThat(
            Cli.run("trust", "add", "--owner", owner, "--measurement", measure("one"))
                .succeeded()
                .err())
        .contains("you trust AWS");
    Cli.run("trust", "add", "--owner", owner, "--platform", "i-0123456789abcdef0").succeeded();
    assertThat(Cli.run("trust", "show", "--owner", owner).succeeded().out())
        .contains(measure("one"), "i-0123456789abcdef0");
  }

  private void configure(List<String> options) throws IOException {
    Files.writeString(
        dir.resolve("bzImage.config"),
        options.stream().map(it -> "CONFIG_" + it + "=y\r\n").collect(Collectors.joining()));
  }

  private Outcome image(String name) {
    return Cli.run("image", "--kernel", kernel, "--module", module, "--out", dir.resolve(name));
  }

  private String measure(String name) {
    return Cli.run("measure", dir.resolve(name)).succeeded().out().strip();
  }
}
