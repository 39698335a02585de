package org.apache.zookeeper.server;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.apache.zookeeper.Version;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.securekeeper.base.ExplainedException;

class HookCheckTest {
  private static final String SERVER = "org.apache.zookeeper.server.";

  @Test
  void takesThisReleaseAndALaterPatchThatHasEveryHook() {
    for (String version : List.of(Version.getVersion(), "3.9.8-abc", "3.9.10")) {
      assertThatCode(() -> HookCheck.run(version)).doesNotThrowAnyException();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"3.9.6-abc", "3.9.0", "3.8.8", "3.10.0", "3.90.7", "4.0.0"})
  void refusesOtherReleases(String version) {
    assertThatThrownBy(() -> HookCheck.run(version))
        .hasMessageContainingAll(version + " is not supported", "install 3.9.7");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Gone run ()void public",
        "ServerCnxn renamed (Record)byte[] protected",
        "ServerCnxn serializeRecord (Record,int)byte[] protected",
        "ServerCnxn serializeRecord (Record)ByteBuffer protected",
        "ZooKeeperServer requestThrottler RequestThrottler protected",
        "PrepRequestProcessor nextProcessor Object private final"
      })
  void namesTheHookThatALaterPatchLacks(String changed) {
    String kept = SERVER + "ServerCnxn serializeRecord (Record)byte[] protected";
    assertThatThrownBy(() -> HookCheck.require("3.9.8", List.of(kept, SERVER + changed)))
        .isInstanceOf(ExplainedException.class)
        .hasMessageContainingAll("3.9.8 has changed", "[" + SERVER + changed + "]");
  }
}
