package org.securekeeper.server.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;

class CommandLineTest {
  private static final String STOCK = "org.apache.zookeeper.server.quorum.QuorumPeerMain";

  private static CommandLine parse(String... words) {
    return CommandLine.parse(List.of(words), () -> List.of("-Xmx1g"));
  }

  @Test
  void findsTheConfigFileWithAndWithoutTheStockScript() {
    assertThat(parse("zoo.cfg"))
        .isEqualTo(new CommandLine(CommandLine.Caller.DIRECT, List.of("zoo.cfg")));
    assertThat(parse("-Xmx1g", "-Dcom.sun.management.jmxremote", STOCK, "zoo.cfg"))
        .isEqualTo(new CommandLine(CommandLine.Caller.SCRIPT_START, List.of("zoo.cfg")));
  }

  @Test
  void passesStatusOn() {
    assertThat(parse("org.apache.zookeeper.client.FourLetterWordMain", "host", "2181", "srvr"))
        .isEqualTo(
            new CommandLine(CommandLine.Caller.SCRIPT_STATUS, List.of("host", "2181", "srvr")));
  }

  @Test
  void refusesAFlagThatTheJvmNeverSaw() {
    assertThatThrownBy(() -> parse("-Djute.maxbuffer=9000000", STOCK, "zoo.cfg"))
        .hasMessageContaining("-Djute.maxbuffer=9000000 comes after the main class");
  }

  @Test
  void wantsExactlyOneFile() {
    assertThatThrownBy(CommandLineTest::parse).hasMessageContaining("one argument");
    assertThatThrownBy(() -> parse("2181", "data")).hasMessageContaining("one argument");
  }
}
