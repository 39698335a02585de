package org.securekeeper.admin.offline;

import java.io.PrintWriter;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** Reports a walk over many nodes, in whole lines so that it reads well in a log too. */
final class Progress {
  private static final long INTERVAL = TimeUnit.SECONDS.toNanos(2);

  private final PrintWriter err;
  private final String verb;
  private final long total;
  private long done;
  private long lastReport = System.nanoTime();

  Progress(PrintWriter err, String verb, long total) {
    this.err = err;
    this.verb = verb;
    this.total = total;
    report();
  }

  void step() {
    done++;
    if (done == total || System.nanoTime() - lastReport >= INTERVAL) {
      report();
    }
  }

  private void report() {
    lastReport = System.nanoTime();
    err.printf(Locale.ROOT, "%s: %,d of %,d nodes%n", verb, done, total);
    err.flush();
  }
}
