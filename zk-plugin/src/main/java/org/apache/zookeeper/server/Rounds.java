package org.apache.zookeeper.server;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;

/**
 * The requests that wait for a leader's next round of proposals. A round costs every replica an
 * {@code fsync} and several wake-ups, however few writes it has. So while one is under way, the
 * next gathers. That wait grows with the load, and a lone write has none.
 */
public final class Rounds extends BatchQueue<Request> {
  private static final long serialVersionUID = 1;

  /** The longest wait for each request of the last round, and in all. */
  private static final long NANOS_EACH = 200_000;

  private static final long LONGEST_NANOS = 5_000_000;

  private final transient List<BooleanSupplier> stages = new CopyOnWriteArrayList<>();
  private volatile boolean gathering;

  /** The size of the last round, and how much of it has yet to be taken. */
  private int last;

  private int left;

  /** A round is under way while this holds. Its owner calls {@link #moved} after each change. */
  public void waitFor(BooleanSupplier isBusy) {
    stages.add(isBusy);
  }

  public void moved() {
    if (gathering && !isUnderWay()) {
      bell.ring();
    }
  }

  @Override
  void added() {
    if (!gathering) {
      bell.ring();
    }
  }

  @Override
  public Request take() throws InterruptedException {
    if (left == 0) {
      bell.await(() -> !isEmpty());
      gathering = true;
      bell.await(() -> !isUnderWay(), Math.min(last * NANOS_EACH, LONGEST_NANOS));
      gathering = false;
      last = left = Math.max(1, size());
    }
    left--;
    Request next = super.take();
    Wakes.hold();
    return next;
  }

  private boolean isUnderWay() {
    for (BooleanSupplier stage : stages) {
      if (stage.getAsBoolean()) {
        return true;
      }
    }
    return false;
  }
}
