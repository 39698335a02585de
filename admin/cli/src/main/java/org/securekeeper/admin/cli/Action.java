package org.securekeeper.admin.cli;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.io.PrintWriter;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.SafeText;
import org.securekeeper.base.Table;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** A command. It reads its options, calls a library and prints the result. */
abstract class Action implements Callable<Integer> {
  @Spec CommandSpec spec;

  /** For a command whose answer is "no". A command that cannot answer throws instead. */
  boolean failed;

  private @Nullable JsonOption json;

  abstract void run() throws Exception;

  @Override
  public final Integer call() throws Exception {
    json =
        spec.mixins().values().stream()
            .map(CommandSpec::userObject)
            .filter(mixin -> mixin instanceof JsonOption option && option.given)
            .map(JsonOption.class::cast)
            .findFirst()
            .orElse(null);
    run();
    if (json != null) {
      json.facts.put("ok", !failed);
      json.facts.put("lines", json.lines);
      Gson gson =
          new GsonBuilder().disableHtmlEscaping().setPrettyPrinting().serializeNulls().create();
      out().println(gson.toJson(json.result == null ? json.facts : json.result));
      out().flush();
    }
    return failed ? ExitCode.SOFTWARE : ExitCode.OK;
  }

  final PrintWriter out() {
    return spec.commandLine().getOut();
  }

  /** Prints a line of the result. It may quote a host or a file, so it is escaped. */
  final void say(String line) {
    if (json != null) {
      json.lines.add(line);
      return;
    }
    out().println(SafeText.escape(line));
    out().flush();
  }

  final void say(Table table) {
    table.toString().lines().forEach(this::say);
  }

  /** Prints a formatted line of the result, alike in every locale. */
  final void sayf(String format, Object... values) {
    say(String.format(Locale.ROOT, format, values));
  }

  /** Prints a line of progress, on standard error. */
  final void note(String line) {
    spec.commandLine().getErr().println(SafeText.escape(line));
    spec.commandLine().getErr().flush();
  }

  final ParameterException usage(String mistake) {
    return new ParameterException(spec.commandLine(), mistake);
  }
}
