package org.securekeeper.evidence;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.api.function.Executable;

/** Asserts that evidence is refused, and for the right reason. */
final class Refusals {
  private Refusals() {}

  static void assertRefused(Check check, String words, Executable verification) {
    EvidenceRefusedException refusal = assertThrows(EvidenceRefusedException.class, verification);
    assertThat(refusal).hasMessageStartingWith(check.label() + " check failed: ");
    assertThat(refusal).hasMessageContaining(words);
    assertThat(refusal.check()).isEqualTo(check);
  }
}
