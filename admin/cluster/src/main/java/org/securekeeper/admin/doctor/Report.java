package org.securekeeper.admin.doctor;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.zookeeper.KeeperException;
import org.securekeeper.base.ExplainedException;
import org.securekeeper.base.SafeText;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.evidence.EvidenceRefusedException;

/** The doctor's lines, which go out as they are found. After a failure no further step runs. */
final class Report {
  /** Returns what it found, or throws the cause and the fix. */
  interface Step {
    String run()
        throws IOException, InterruptedException, KeeperException, EvidenceRefusedException;
  }

  private final Consumer<String> out;
  private final List<String> withheld = new ArrayList<>();
  private boolean passed = true;

  Report(Consumer<String> out) {
    this.out = out;
  }

  boolean passed() {
    return passed;
  }

  /** Keeps the value out of all later lines, such as a refusal that quotes it. */
  void withhold(String value) {
    withheld.add(value);
  }

  void say(String line) {
    String shown = line.replaceAll("(?<=://)[^/\\s]*@", "(withheld)@");
    for (String value : withheld) {
      shown = shown.replace(value, "(withheld)");
    }
    out.accept(SafeText.escape(shown));
  }

  void ok(String text) {
    line("ok", text);
  }

  void note(String text) {
    line("note", text);
  }

  void missing(String subject, String problem) {
    passed = false;
    line("MISSING", subject + ": " + problem);
  }

  /**
   * Runs a step, unless something has failed.
   *
   * @param hollow why passing proves nothing about hardware, or empty if it does
   */
  void step(String name, String hollow, Step step) throws InterruptedException {
    if (!passed) {
      line("not run", name);
      return;
    }
    try {
      String found = step.run();
      if (hollow.isEmpty()) {
        ok(name + ": " + found);
      } else {
        line("no proof", name + ": it works, but " + hollow);
      }
    } catch (ExplainedException
        | EnclaveException
        | EvidenceRefusedException
        | IOException
        | KeeperException e) {
      passed = false;
      line("FAILED", name + ": " + e.getMessage());
    }
  }

  private void line(String verdict, String text) {
    say("%-8s %s".formatted(verdict, text));
  }
}
