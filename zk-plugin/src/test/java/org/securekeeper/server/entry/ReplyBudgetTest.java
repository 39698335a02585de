package org.securekeeper.server.entry;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ReplyBudgetTest {
  private static final long LARGE = 1 << 20;
  private static final long SMALL = 1;
  private static final long QUARTER = Runtime.getRuntime().maxMemory() / 4;

  @Test
  void repliesThatNobodyCollectsAreRefusedAtAQuarterOfTheHeapAndSoAreAllLaterOnes() {
    ReplyBudget budget = new ReplyBudget();
    long kept = fill(budget);
    assertThat(kept - ReplyBudget.ALLOWANCE).isBetween(QUARTER - (2 << 20), QUARTER);
    assertThat(budget.isOverdrawn()).isTrue();

    budget.charge(-kept);

    assertThat(budget.admit(SMALL)).isFalse();
  }

  @Test
  void othersKeepTheirAllowanceAndGetTheRestBackWhenTheConnectionEnds() {
    ReplyBudget greedy = new ReplyBudget();
    ReplyBudget other = new ReplyBudget();
    long kept = fill(greedy);
    assertThat(fill(other)).isBetween(3L << 20, 6L << 20);
    other.close();

    greedy.close();

    assertThat(other.admit(LARGE)).isFalse();
    ReplyBudget next = new ReplyBudget();
    assertThat(fill(next)).isEqualTo(kept);
    next.close();
  }

  @Test
  void aConnectionThatHasEndedKeepsNoReply() {
    ReplyBudget budget = new ReplyBudget();
    budget.close();
    assertThat(budget.admit(SMALL)).isFalse();
    assertThat(budget.isOverdrawn()).isFalse();
  }

  private static long fill(ReplyBudget budget) {
    long kept = 0;
    while (kept < 4 * QUARTER && budget.admit(LARGE)) {
      kept += LARGE;
    }
    return kept;
  }
}
