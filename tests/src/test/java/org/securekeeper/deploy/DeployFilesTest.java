package org.securekeeper.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.server.Settings;

/** The files in deploy/ agree with the server. deploy/checks/validate checks their syntax. */
class DeployFilesTest {
  private static final Path DEPLOY = TestClusters.checkout().resolve("deploy");

  @ParameterizedTest
  @CsvSource({
    "systemd/zoo.cfg,sgx",
    "container/zoo.cfg,software",
    "kubernetes/securekeeper.yaml,sgx"
  })
  void theServerAcceptsEachConfigurationsSettings(String file, String backend) throws Exception {
    Properties properties = new Properties();
    for (String line : Files.readAllLines(DEPLOY.resolve(file))) {
      if (line.strip().startsWith("securekeeper.")) {
        properties.load(new StringReader("zookeeper." + line.strip()));
      }
    }

    assertThat(Settings.from(properties).backend()).isEqualTo(backend);
  }
}
