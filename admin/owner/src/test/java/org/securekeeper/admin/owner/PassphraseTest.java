package org.securekeeper.admin.owner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class PassphraseTest {
  @Test
  void anAgentThatTheCommandLeavesBehindIsNotWaitedFor() {
    // The passphrase is the agent's id. The command outlasts the first look at its output.
    String printed = Passphrase.printedBy("sleep 20 2>&- & echo $!; sleep 0.2");
    ProcessHandle agent = ProcessHandle.of(Long.parseLong(printed)).orElseThrow();
    assertThat(agent.info().command()).as("the agent still runs").isPresent();
    agent.destroy();
  }

  @Test
  void outputWithoutEndIsRefused() {
    assertThatThrownBy(() -> Passphrase.printedBy("exec yes")).hasMessageContaining("over 4096");
  }
}
