package org.apache.zookeeper.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class WakesTest {
  private final List<String> woken = new ArrayList<>();
  private final Runnable wake = this::wake;

  private void wake() {
    woken.add("wake");
  }

  @Test
  void outsideABatchNothingWaits() {
    Wakes.afterwards(wake);
    assertThat(woken).containsExactly("wake");
  }

  @Test
  void aBatchSharesItsWakesAndForgetsNoneWhenItFails() {
    Runnable failing =
        () -> {
          Wakes.batch(() -> Wakes.afterwards(wake));
          assertThat(woken).isEmpty();
          for (int i = 1; i < 1_000; i++) {
            Wakes.afterwards(wake);
          }
          throw new IllegalStateException();
        };
    assertThatThrownBy(() -> Wakes.batch(failing)).isInstanceOf(IllegalStateException.class);
    assertThat(woken).hasSizeBetween(1, 999);
  }

  @Test
  void whatAWakeOwesInTurnComesAfterIt() {
    Runnable step =
        () -> {
          Wakes.afterwards(wake);
          woken.add("step");
        };
    Wakes.batch(() -> Wakes.afterwards(step));
    assertThat(woken).containsExactly("step", "wake");
  }

  @Test
  void aBatchThatNeverEndsStillWakes() {
    Wakes.batch(
        () -> {
          while (woken.isEmpty() && !Thread.currentThread().isInterrupted()) {
            Wakes.afterwards(wake);
          }
          assertThat(woken).containsExactly("wake");
        });
  }
}
