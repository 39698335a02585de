package org.securekeeper.server.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigFileTest {
  @ParameterizedTest
  @ValueSource(strings = {"", "\uFEFF", "\uFEFF\r\n", "\uFEFF# a comment\r\n"})
  void readsAFileSavedOnWindows(String start, @TempDir Path dir) throws Exception {
    Path file = dir.resolve("zoo.cfg");
    Files.writeString(file, start + "clientPort=2181\r\ndataDir=/data \r\n");
    ConfigFile config = new ConfigFile();
    config.parse(file.toString());
    assertThat(config.getClientPortAddress().getPort()).isEqualTo(2181);
    assertThat(config.getDataDir()).hasToString("/data");
  }

  @Test
  void pathsSurviveEveryRewriteOfTheConfigFile() {
    String typed = "/srv/clé 鍵";
    String read = typed;
    for (int rewrites = 0; rewrites < 4; rewrites++) {
      assertThat(OwnKeys.asTyped(read)).isEqualTo(typed);
      read = new String(read.getBytes(UTF_8), ISO_8859_1);
    }
    assertThat(OwnKeys.asTyped("/srv/clé")).isEqualTo("/srv/clé");
  }
}
