package org.securekeeper.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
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
}
