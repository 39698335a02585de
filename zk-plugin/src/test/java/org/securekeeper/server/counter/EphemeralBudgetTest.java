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

  private long zxid;

  private boolean create(String path) {
    budget.begin(++zxid);
    if (budget.admit(1, path)) {
      return paths.add(path);
    }
    budget.rollBack();
    return false;
  }

  private void delete(String path) {
    budget.begin(++zxid);
    budget.release(1, path);
    paths.remove(path);
  }

  private int fill() {
    int before = paths.size();
    while (create("/" + (10_000 + zxid))) {
      assertThat(paths).hasSizeLessThan(99);
    }
    return paths.size() - before;
  }

  @Test
  void aSessionIsCountedOnceWhateverItDoesAtItsLimit() {
    assertThat(fill()).isEqualTo(10);
    for (int i = 0; i < 2_000; i++) {
      assertThat(create("/extra")).isFalse();
      delete(paths.iterator().next());
      assertThat(fill()).isEqualTo(1);
    }
    assertThat(counts).isEqualTo(1);
    assertThat(budget.admit(2, "/other")).isTrue();
  }

  @Test
  void aFailedMultiNeitherTakesNorMakesRoom() {
    paths.add("/" + "x".repeat(75));
    budget.begin(++zxid);
    budget.release(1, "/" + "x".repeat(75));
    budget.begin(zxid);
    assertThat(budget.admit(1, "/first")).isTrue();
    budget.rollBack();

    assertThat(fill()).isEqualTo(2);
  }

  @Test
  void countsWhatAnEarlierLeaderAdmitted() {
    paths.add("/" + "x".repeat(75));
    assertThat(fill()).isEqualTo(2);
  }
}
