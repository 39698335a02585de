package org.securekeeper.admin.cli;

import java.nio.file.Path;
import picocli.CommandLine.Option;

/** {@code --dir}, on which {@code dev} and {@code shell} must agree. */
final class DirOption {
  @Option(
      names = "--dir",
      paramLabel = "DIR",
      defaultValue = "securekeeper-dev",
      description = "The cluster's folder (default: ${DEFAULT-VALUE}).")
  private Path dir;

  Path path() {
    return dir.toAbsolutePath().normalize();
  }

  /** A path as a word that the user can paste into a shell. */
  static String quoted(Path path) {
    String text = path.toString();
    return text.matches("[\\w./+-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
  }
}
