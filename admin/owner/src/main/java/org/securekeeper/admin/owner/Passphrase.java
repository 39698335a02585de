package org.securekeeper.admin.owner;

import java.io.Console;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.base.Internal;
import org.securekeeper.evidence.TextFile;

/** Finds a passphrase: in a file, in the environment or at the terminal, in that order. */
@Internal
public final class Passphrase {
  public static final String VARIABLE = "SECUREKEEPER_PASSPHRASE";

  private static final String OTHERWISE =
      "Give the folder's passphrase with --passphrase-file, or in " + VARIABLE + ".";

  private Passphrase() {}

  public static Optional<String> given(@Nullable Path file) {
    if (file != null) {
      return Optional.of(firstLine(file));
    }
    String value = System.getenv(VARIABLE);
    if (value != null && value.isEmpty()) {
      throw new CommandException(VARIABLE + " is empty. Set it to the passphrase, or unset it.");
    }
    return Optional.ofNullable(value).map(text -> readable(text, VARIABLE));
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
    String line;
    try {
      line = TextFile.read(file).lines().findFirst().orElse("");
    } catch (IOException e) {
      throw new CommandException(e.getMessage() + ".", e);
    }
    if (line.isBlank()) {
      throw new CommandException("The first line of " + file + " is empty.");
    }
    // Nobody sees such a space, so nobody would type it when the file is gone.
    if (!line.equals(line.strip())) {
      throw new CommandException(
          "The first line of " + file + " begins or ends with a space. Remove it.");
    }
    return readable(line, file.toString());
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
