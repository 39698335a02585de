package org.securekeeper.bench;

import java.io.PrintWriter;
import java.time.Duration;
import java.util.Locale;

/** Says what the run is doing. On a terminal, the small steps overwrite each other. */
final class Progress {
  private static final String ERASE_LINE = "\u001b[K";

  private final PrintWriter out;
  private final boolean terminal;
  private final long start = System.nanoTime();

  Progress(PrintWriter out, boolean terminal) {
    this.out = out;
    this.terminal = terminal;
  }

  void say(String text) {
    out.println((terminal ? ERASE_LINE : "") + clock() + text);
    out.flush();
  }

  void step(String text) {
    if (terminal) {
      out.print(ERASE_LINE + clock() + "  " + text + "\r");
      out.flush();
    }
  }

  private String clock() {
    Duration passed = Duration.ofNanos(System.nanoTime() - start);
    return String.format(Locale.ROOT, "[%d:%02d] ", passed.toMinutes(), passed.toSecondsPart());
  }
}
