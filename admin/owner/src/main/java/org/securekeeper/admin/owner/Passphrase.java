package org.securekeeper.admin.owner;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Console;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.evidence.TextFile;

/**
 * Finds a passphrase: in a file, in the environment, from a command or at the terminal, in that
 * order.
 */
public final class Passphrase {
  public static final String VARIABLE = "SECUREKEEPER_PASSPHRASE";
  public static final String COMMAND_VARIABLE = VARIABLE + "_COMMAND";

  private static final int LONGEST_OUTPUT = 4096;

  private static final String OTHERWISE =
      "Give the folder's passphrase with --passphrase-file or --passphrase-command, or in "
          + VARIABLE
          + ".";

  private Passphrase() {}

  public static Optional<String> given(@Nullable Path file) {
    if (file != null) {
      return Optional.of(firstLine(file));
    }
    String value = System.getenv(VARIABLE);
    if (value != null && value.isEmpty()) {
      throw new CommandException(VARIABLE + " is empty. Set it to the passphrase, or unset it.");
    }
    return Optional.ofNullable(value)
        .map(text -> readable(text, VARIABLE))
        .or(() -> Optional.ofNullable(System.getenv(COMMAND_VARIABLE)).map(Passphrase::printedBy));
  }

  /** Runs a shell command that has no input. No error quotes it, since it may hold a token. */
  public static String printedBy(String command) {
    String source = "the passphrase command's output";
    try {
      Process process =
          new ProcessBuilder("/bin/sh", "-c", command).redirectError(Redirect.INHERIT).start();
      process.getOutputStream().close();
      // The output need not end with the command: an agent that it has started may keep it open.
      InputStream output = process.getInputStream();
      boolean ended = false;
      while (!ended && output.available() <= LONGEST_OUTPUT) {
        ended = process.waitFor(50, TimeUnit.MILLISECONDS);
      }
      byte[] printed = output.readNBytes(Math.min(output.available(), LONGEST_OUTPUT + 1));
      if (printed.length > LONGEST_OUTPUT) {
        process.destroy();
        throw new CommandException(
            "The passphrase command printed over %d bytes. Make it print the passphrase alone."
                .formatted(LONGEST_OUTPUT));
      }
      if (process.exitValue() != 0) {
        throw new CommandException(
            "The passphrase command exited with %d. Run it by hand to see why."
                .formatted(process.exitValue()));
      }
      return firstLine(new String(printed, UTF_8), source);
    } catch (IOException e) {
      throw new CommandException(
          "Cannot run /bin/sh for the passphrase. Use --passphrase-file.", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CommandException("The wait for the passphrase was interrupted. Try again.", e);
    }
  }

  public static String require(@Nullable Path file, Path folder) {
    return given(file).orElseGet(() -> ask("Passphrase for " + folder + ": ", OTHERWISE));
  }

  public static String choose(String otherwise) {
    String passphrase = ask("New passphrase: ", otherwise);
    if (!passphrase.equals(ask("Once more: ", otherwise))) {
      throw new CommandException("The passphrases differ. Nothing was changed.");
    }
    return passphrase;
  }

  public static String firstLine(Path file) {
    try {
      return firstLine(TextFile.read(file), file.toString());
    } catch (IOException e) {
      throw new CommandException(e.getMessage() + ". Check the file's name.", e);
    }
  }

  private static String firstLine(String text, String source) {
    String line = text.lines().findFirst().orElse("");
    if (line.isBlank()) {
      throw new CommandException(
          "The first line of " + source + " is empty. Put the passphrase there.");
    }
    // Nobody sees such a space, so nobody would type it when the file is gone.
    if (!line.equals(line.strip())) {
      throw new CommandException(
          "The first line of " + source + " begins or ends with a space. Remove it.");
    }
    return readable(line, source);
  }

  @SuppressWarnings(
      "SystemConsoleNull") // Where a JDK has a console without a terminal, it reads the input.
  public static String ask(String prompt, String otherwise) {
    Console console = System.console();
    char[] typed = console == null ? null : console.readPassword("%s", prompt);
    if (typed == null || typed.length == 0) {
      throw new CommandException(
          (console == null ? "There is no terminal to ask at. " : "Nothing was typed. ")
              + otherwise);
    }
    return readable(new String(typed), "What you typed");
  }

  /** Undecodable bytes all become one character: a weaker passphrase, and another one elsewhere. */
  private static String readable(String passphrase, String source) {
    if (passphrase.indexOf('\uFFFD') >= 0) {
      throw new CommandException(
          source + " has characters that cannot be decoded. Use UTF-8, in the locale too.");
    }
    return passphrase;
  }
}
