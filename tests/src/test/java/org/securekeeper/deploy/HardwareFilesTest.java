package org.securekeeper.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.server.Settings;

/**
 * The files in deploy/ give Intel's libraries and the driver what their sources ask for.
 * deploy/checks/chart.py checks the pods.
 */
class HardwareFilesTest {
  private static final Path DEPLOY = TestClusters.checkout().resolve("deploy");
  private static final String REPLICA = "securekeeper.service";

  @Test
  void theUnitMayOpenAndMapBothDevices() throws IOException {
    assertThat(unit(REPLICA, "DeviceAllow")).contains("/dev/sgx_enclave", "/dev/sgx_provision");
    assertThat(unit(REPLICA, "SupplementaryGroups")).containsExactly("sgx sgx_prv ne");
    // Each of these hides the devices or their groups, or forbids mapping an enclave's code.
    for (String key :
        List.of("PrivateDevices", "PrivateUsers", "NoExecPaths", "MemoryDenyWriteExecute")) {
      assertThat(unit(REPLICA, key)).as(key).isEmpty();
    }
  }

  @Test
  void theUnitGivesTheQuoteProviderACache() throws IOException {
    assertThat(unit(REPLICA, "Environment")).contains("XDG_CACHE_HOME=" + cache(REPLICA));
  }

  @ParameterizedTest
  @ValueSource(strings = {REPLICA, "securekeeper-attest.service"})
  void noUnitUnpacksLibrariesIntoTmp(String name) throws IOException {
    assertThat(String.join(" ", unit(name, "Environment")))
        .contains("-Djava.io.tmpdir=" + cache(name));
  }

  @Test
  void theUnitHasADescriptorAndAThreadForEachEnclave() throws IOException {
    // The default for software is the most that a host's limits can allow for sgx.
    Properties config = new Properties();
    config.putAll(
        Map.of(
            "zookeeper.securekeeper.backend", "software",
            "zookeeper.securekeeper.stateDir", "state",
            "zookeeper.securekeeper.enrolment", "enrolment"));
    int enclaves = Settings.from(config).maxEnclaves();

    assertThat(Integer.parseInt(unit(REPLICA, "TasksMax").get(0))).isGreaterThan(enclaves + 256);
    assertThat(Integer.parseInt(unit(REPLICA, "LimitNOFILE").get(0)))
        .isGreaterThan(2 * enclaves + 256);
  }

  @Test
  void anImageForHardwareMustHaveEveryLibraryThatIsLoadedByName(@TempDir Path bin)
      throws Exception {
    assertThat(Files.readString(DEPLOY.resolve("container/Dockerfile")))
        .contains("RUN require-libraries");
    String intel = "libsgx_urts.so.2 libsgx_dcap_ql.so.1 libdcap_quoteprov.so.1";

    assertThat(requireLibraries(bin, intel).failed().err()).contains("Install libcurl4");
    requireLibraries(bin, intel + " libcurl.so.4").succeeded();
  }

  private static Outcome requireLibraries(Path bin, String installed) throws Exception {
    String script = "#!/bin/sh\nprintf '\\t%s (libc6,x86-64)\\n' " + installed;
    assertThat(Files.writeString(bin.resolve("ldconfig"), script).toFile().setExecutable(true))
        .isTrue();
    ProcessBuilder command = new ProcessBuilder(DEPLOY.resolve("bin/require-libraries").toString());
    command.environment().put("PATH", bin + ":" + System.getenv("PATH"));
    return Child.run(command);
  }

  private static List<String> unit(String name, String key) throws IOException {
    return Files.readAllLines(DEPLOY.resolve("systemd").resolve(name)).stream()
        .filter(line -> line.startsWith(key + "="))
        .map(line -> line.substring(key.length() + 1))
        .toList();
  }

  private static String cache(String name) throws IOException {
    return "/var/cache/" + unit(name, "CacheDirectory").get(0);
  }
}
