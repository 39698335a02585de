package org.securekeeper.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.securekeeper.base.ExplainedException;
import org.securekeeper.enclave.HostLimits;

class SettingsTest {
  /** The required keys, then the given ones, each as {@code key=value}. */
  private static Settings settings(String... lines) {
    Properties properties = new Properties();
    properties.setProperty("zookeeper.securekeeper.backend", "software");
    properties.setProperty("zookeeper.securekeeper.stateDir", "/state");
    properties.setProperty("zookeeper.securekeeper.enrolment", "/enrolment");
    for (String line : lines) {
      String[] pair = line.split("=", 2);
      properties.setProperty("zookeeper.securekeeper." + pair[0], pair[1]);
    }
    return Settings.from(properties);
  }

  @Test
  void ignoresLetterCaseAndSpaces() {
    Settings settings = settings("backend= SGX-Sim ", "MAXENCLAVES=7");
    assertThat(settings.backend()).isEqualTo("sgx-sim");
    assertThat(settings.maxEnclaves()).isEqualTo(7);
    assertThat(settings.warmEnclaves()).isEqualTo(7);
  }

  @Test
  void sharedEnclavesNeedFewerWarmOnes() {
    assertThat(settings("clientsPerEnclave=1").warmEnclaves()).isEqualTo(32);
    assertThat(settings("clientsPerEnclave=100").warmEnclaves()).isEqualTo(4);
  }

  @Test
  void clientsShareEnclavesByDefaultOnEveryBackend() {
    assumeTrue(HostLimits.local().room(256).enclaves() >= 4, "This process may open too few files");
    assertThat(settings("backend=sgx").clientsPerEnclave()).isEqualTo(256);
    assertThat(settings("backend=sgx", "maxEnclaves=100").clientsPerEnclave()).isEqualTo(1);
    assertThat(settings("backend=sgx", "warmEnclaves=2").clientsPerEnclave()).isEqualTo(1);
    assertThat(settings("backend=sgx-sim").clientsPerEnclave()).isEqualTo(256);
    assertThat(settings().clientsPerEnclave()).isEqualTo(256);
  }

  @ParameterizedTest
  @CsvSource({
    "backend=, has no securekeeper.backend",
    "backend=tdx, 'tdx'",
    "stateDir=, has no securekeeper.stateDir",
    "maxEnclave=3, securekeeper.maxEnclave is no setting",
    "maxEnclaves=0, from 1 to",
    "maxEnclaves=ten, from 1 to",
    "maxEnclaves=99999999999999999999, from 1 to",
    "clientsPerEnclave=4097, from 1 to 4096",
    "warmEnclaves=5000, from 1 to 4096",
  })
  void namesWhatIsWrong(String line, String complaint) {
    assertThatThrownBy(() -> settings(line))
        .isInstanceOf(ExplainedException.class)
        .hasMessageContaining(complaint);
  }
}
