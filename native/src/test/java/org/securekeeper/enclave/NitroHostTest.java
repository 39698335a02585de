package org.securekeeper.enclave;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the nitro backend asks of its instance. No test here comes as far as a vsock. */
class NitroHostTest {
  @TempDir Path dir;
  private Path device;
  private Path command;

  @BeforeEach
  void name() {
    device = dir.resolve("nitro_enclaves");
    command = dir.resolve("nitro-cli");
  }

  @Test
  void withoutTheDeviceItRefusesBeforeItMakesASocket() throws Exception {
    GuestLauncher launcher = new GuestLauncher(guest("a", "one"), GuestLauncher.PATIENCE);
    assertThatThrownBy(launcher::launch).hasMessageContaining("--enclave-options Enabled=true");
  }

  @Test
  void aGuestIsEndedByItsFolderAndFoundByItsImage() throws Exception {
    install("echo \"$*\" >> \"$0.log\"");
    for (NitroGuest guest : List.of(guest("a", "one"), guest("a", "two"), guest("b", "one"))) {
      guest.end();
      guest.start();
    }
    List<String> calls = Files.readAllLines(dir.resolve("nitro-cli.log"));
    assertThat(calls.get(0)).isEqualTo(calls.get(2)).isNotEqualTo(calls.get(4));
    String name = calls.get(0).replace("terminate-enclave ", "");
    assertThat(calls.get(1))
        .matches("run-enclave " + name + " --enclave-cid=[0-9]{2,10} --eif-path=\\S+/one .*")
        .endsWith("--cpu-count=2 --memory=2048");
    assertThat(List.of(1, 3, 5)).map(i -> calls.get(i).split(" ", -1)[2]).doesNotHaveDuplicates();
  }

  @Test
  void aFailureOfTheCommandComesWithItsWordsAndTheFix() throws Exception {
    NitroGuest guest = guest("a", "one");
    assertThatThrownBy(guest::start).hasMessageContaining("aws-nitro-enclaves-cli");
    install("echo '[ E27 ] Insufficient memory available' >&2; exit 27");
    assertThatThrownBy(guest::start).hasMessageContainingAll("E27", "allocator.yaml", "2048 MiB");
  }

  private void install(String script) throws IOException {
    Files.createFile(device);
    Files.writeString(command, "#!/bin/sh\n" + script + "\n").toFile().setExecutable(true);
  }

  private NitroGuest guest(String folder, String image) throws IOException {
    Path kernel = Files.writeString(dir.resolve("kernel"), " ".repeat(0x202) + "HdrS" + image);
    StringBuilder config = new StringBuilder();
    NitroKernel.BUILT_IN.forEach(option -> config.append("CONFIG_" + option + "=y\n"));
    NitroKernel.DRIVERS.forEach(driver -> config.append("CONFIG_" + driver.getKey() + "=y\n"));
    Path options = Files.writeString(dir.resolve("config"), config, StandardCharsets.US_ASCII);
    byte[] encoded = NitroImage.of(new NitroKernel(kernel, options, List.of())).encoded();
    GuestSetup setup = GuestSetup.USUAL.in(dir.resolve(folder));
    return new NitroGuest(
        setup.of(Files.write(dir.resolve(image), encoded), null),
        new NitroHost(device, command.toString()));
  }
}
