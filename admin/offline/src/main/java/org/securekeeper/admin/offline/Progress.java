package org.securekeeper.admin.offline;

import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Reports a walk over many nodes, in whole lines so that it reads well in a log too. */
public final class Progress {
  private static final long INTERVAL = TimeUnit.SECONDS.toNanos(2);

  private final Consumer<String> listener;
  private final String verb;
  private final long total;
  private long done;
  private long lastReport = System.nanoTime();

  /** A total of 0 is not known. */
  public Progress(Consumer<String> listener, String verb, long total) {
    this.listener = listener;
    this.verb = verb;
    this.total = total;
    if (total > 0) {
      report();
    }
  }

  public void step() {
    done++;
    if (done == total || System.nanoTime() - lastReport >= INTERVAL) {
      report();
    }
  }

  private void report() {
    lastReport = System.nanoTime();
    String of = total > 0 ? String.format(Locale.ROOT, " of %,d", total) : "";
    listener.accept(String.format(Locale.ROOT, "%s: %,d%s nodes", verb, done, of));
  }
}
