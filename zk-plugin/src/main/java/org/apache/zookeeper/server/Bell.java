package org.apache.zookeeper.server;

import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Where one thread waits for work. Others ring for it at the end of their batch. */
public final class Bell {
  private volatile @Nullable Thread waiter;
  private final Runnable wake = this::wake;

  /** Call this after the change that may end the wait. */
  public void ring() {
    if (waiter != null) {
      Wakes.afterwards(wake);
    }
  }

  private void wake() {
    LockSupport.unpark(waiter);
  }

  /** Ends this thread's own batch first. */
  public void await(BooleanSupplier done) throws InterruptedException {
    await(done, Long.MAX_VALUE);
  }

  public void await(BooleanSupplier done, long nanos) throws InterruptedException {
    Wakes.release();
    long start = System.nanoTime();
    waiter = Thread.currentThread();
    try {
      for (long left = nanos; left > 0 && !done.getAsBoolean(); ) {
        if (nanos == Long.MAX_VALUE) {
          LockSupport.park(this);
        } else {
          LockSupport.parkNanos(this, left);
          left = nanos - (System.nanoTime() - start);
        }
        if (Thread.interrupted()) {
          throw new InterruptedException();
        }
      }
    } finally {
      waiter = null;
    }
  }
}
