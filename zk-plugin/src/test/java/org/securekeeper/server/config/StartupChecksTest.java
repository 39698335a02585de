package org.securekeeper.server.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.securekeeper.base.ExplainedException;
import org.securekeeper.server.EntryCnxnFactory;

class StartupChecksTest {
  @TempDir Path dir;
  private final Properties file = new Properties();
  private final Properties system = new Properties();

  private void check(Path stateDir) throws Exception {
    file.setProperty("dataDir", dir.resolve("data").toString());
    file.setProperty("dataLogDir", dir.resolve("log").toString());
    file.setProperty("clientPort", "2181");
    QuorumPeerConfig config = new QuorumPeerConfig();
    config.parseProperties(file);
    StartupChecks.configuration(config, system, stateDir);
  }

  @Test
  void acceptsWhatTheDocsDescribe() {
    system.setProperty("zookeeper.serverCnxnFactory", EntryCnxnFactory.class.getName());
    system.setProperty("zookeeper.DigestAuthenticationProvider.digestAlg", "sha-1");
    assertThatCode(() -> check(dir.resolve("data-state"))).doesNotThrowAnyException();
  }

  @ParameterizedTest
  @CsvSource({
    "client.portUnification, TRUE",
    "serverCnxnFactory, org.apache.zookeeper.server.NettyServerCnxnFactory",
    "DigestAuthenticationProvider.digestAlg, SHA-256",
    "ssl.authProvider, custom",
  })
  void refusesASettingByName(String key, String value) {
    system.setProperty("zookeeper." + key, value);
    assertThatThrownBy(() -> check(dir.resolve("state")))
        .isInstanceOf(ExplainedException.class)
        .hasMessageStartingWith(key);
  }

  @ParameterizedTest
  @CsvSource({
    "TRUE, false, x509, sessionRequireClientSASLAuth",
    "false, true, sasl, enforce.auth.enabled",
    "false, true, 'digest, sasl', enforce.auth.enabled",
    "false, true, 'sasl, x509',",
    "false, true, ip,",
    "false, false, sasl,",
  })
  void theLedgerRulesOutEnforcingASchemeThatComesAfterTheConnect(
      String sasl, String enforced, String schemes, String culprit) {
    system.setProperty("zookeeper.sessionRequireClientSASLAuth", sasl);
    system.setProperty("zookeeper.enforce.auth.enabled", enforced);
    system.setProperty("zookeeper.enforce.auth.schemes", schemes);
    String obstacle = StartupChecks.againstTheLedger(new QuorumPeerConfig(), system);
    if (culprit == null) {
      assertThat(obstacle).isNull();
    } else {
      assertThat(obstacle).contains("remove " + culprit);
    }
  }

  @Test
  void refusesASecurePort() {
    file.setProperty("secureClientPort", "2281");
    assertThatThrownBy(() -> check(dir.resolve("state")))
        .hasMessageStartingWith("secureClientPort");
  }

  @Test
  void keepsSealedFilesOutOfBackups() throws Exception {
    Files.createSymbolicLink(dir.resolve("link"), Files.createDirectory(dir.resolve("data")));
    assertThatThrownBy(() -> check(dir.resolve("data"))).hasMessageContaining("inside dataDir");
    assertThatThrownBy(() -> check(dir.resolve("link/a/b"))).hasMessageContaining("inside dataDir");
    assertThatThrownBy(() -> check(dir.resolve("log/a"))).hasMessageContaining("inside dataLogDir");
  }
}
