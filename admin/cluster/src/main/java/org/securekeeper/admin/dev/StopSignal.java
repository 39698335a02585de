package org.securekeeper.admin.dev;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Turns Ctrl-C and SIGTERM into an interrupt, and holds the JVM until the work has cleaned up. */
public final class StopSignal {
  private static final int CLEAN_UP_SECONDS = 60;

  /** Work that cleans up behind itself when it is interrupted. */
  public interface Work {
    void run() throws Exception;
  }

  private StopSignal() {}

  public static void interrupts(Work work) throws Exception {
    Thread worker = Thread.currentThread();
    CountDownLatch signalled = new CountDownLatch(1);
    CountDownLatch finished = new CountDownLatch(1);
    Thread hook =
        new Thread(
            () -> {
              signalled.countDown();
              if (finished.getCount() > 0) {
                worker.interrupt();
                awaitQuietly(finished);
              }
            },
            "stop-signal");
    Runtime.getRuntime().addShutdownHook(hook);
    try {
      work.run();
    } catch (InterruptedException stopped) {
      // This is how the work is meant to end.
    } catch (Exception e) {
      // Ctrl-C reaches the replicas too, and what fails for that reason is no news.
      if (signalled.getCount() > 0) {
        throw e;
      }
    } finally {
      finished.countDown();
    }
  }

  private static void awaitQuietly(CountDownLatch finished) {
    try {
      if (!finished.await(CLEAN_UP_SECONDS, TimeUnit.SECONDS)) {
        System.err.println("securekeeper: gave up waiting for the cluster to stop.");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
