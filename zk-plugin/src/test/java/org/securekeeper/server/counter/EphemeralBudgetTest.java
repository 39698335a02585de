package org.securekeeper.server.counter;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

class EphemeralBudgetTest {
  private final Set<String> paths = new HashSet<>();
  private int counts;

  /** Room for ten paths of six characters. */
  private final EphemeralBudget budget =
      new EphemeralBudget(
          100,
          session -> {
            counts++;
            return session == 1 ? paths : Set.of();
          });

  private int fill() {
    int before = paths.size();
    for (int i = 10; i < 99 && budget.admit(1, "/" + before + "__" + i); i++) {
      paths.add("/" + before + "__" + i);
    }
    return paths.size() - before;
  }

  @Test
  void stopsAtTheLimitWithoutCountingAtEachCreate() {
    assertThat(fill()).isEqualTo(10);
    assertThat(counts).isEqualTo(2);
    assertThat(budget.admit(2, "/other")).isTrue();
  }

  @Test
  void deletesMakeRoom() {
    fill();
    paths.removeAll(Set.of("/0__10", "/0__11"));
    assertThat(fill()).isEqualTo(2);
  }

  @Test
  void countsWhatAnEarlierLeaderAdmitted() {
    paths.add("/" + "x".repeat(75));
    assertThat(fill()).isEqualTo(2);
  }
}
