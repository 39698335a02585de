package org.securekeeper.admin;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.Map;
import java.util.Objects;
import org.securekeeper.base.ExplainedException;
import org.securekeeper.base.SafeText;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.UnmatchedArgumentException;

/** Turns a command's failure into words. Only a bug gets a stack trace. */
final class Failures {
  /** The JDK gives these the file's name and no reason. */
  private static final Map<Class<?>, String> FILE_REASONS =
      Map.of(
          NoSuchFileException.class, "no such file or folder",
          AccessDeniedException.class, "permission denied",
          FileAlreadyExistsException.class, "already exists",
          NotDirectoryException.class, "not a folder",
          DirectoryNotEmptyException.class, "the folder is not empty");

  private Failures() {}

  static int report(Exception failure, CommandLine command, ParseResult parsed) {
    PrintWriter err = command.getErr();
    Throwable cause = failure instanceof UncheckedIOException io ? io.getCause() : failure;
    if (cause instanceof ExplainedException || cause instanceof IOException) {
      err.println("securekeeper: " + SafeText.escape(describe(cause)));
    } else {
      err.println("securekeeper: unexpected failure; please report it with these lines.");
      StringWriter trace = new StringWriter();
      failure.printStackTrace(new PrintWriter(trace));
      trace.toString().replace("\t", "  ").lines().map(SafeText::escape).forEach(err::println);
    }
    err.flush();
    return ExitCode.SOFTWARE;
  }

  static int reportUsage(ParameterException failure, String[] args) {
    CommandLine command = failure.getCommandLine();
    PrintWriter err = command.getErr();
    if (!command.getSubcommands().isEmpty()
        && failure.getMessage() != null
        && failure.getMessage().startsWith("Missing required subcommand")) {
      command.usage(err);
    } else {
      err.println("securekeeper: " + SafeText.escape(String.valueOf(failure.getMessage())));
      UnmatchedArgumentException.printSuggestions(failure, err);
      err.println("Run '" + command.getCommandSpec().qualifiedName() + " --help' for usage.");
    }
    err.flush();
    return ExitCode.USAGE;
  }

  private static String describe(Throwable failure) {
    String message = Objects.requireNonNullElse(failure.getMessage(), failure.toString());
    String reason = FILE_REASONS.get(failure.getClass());
    if (reason != null && failure instanceof FileSystemException file && file.getReason() == null) {
      return message + ": " + reason + ". Check the path, and who may use it.";
    }
    return message;
  }
}
