package org.securekeeper.admin.cli;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.securekeeper.admin.offline.Source;
import picocli.CommandLine.Option;

/** The options that name the data folder to read. */
final class SourceOptions {
  @Option(
      names = "--from",
      required = true,
      arity = "1..*",
      paramLabel = "DATA",
      description =
          "A ZooKeeper dataDir. Of several, the newest is used. verify also takes a backup.")
  private List<Path> dataDirs = new ArrayList<>();

  @Option(
      names = "--from-log",
      arity = "1..*",
      paramLabel = "LOG",
      description = "The dataLogDir, if it is separate: one for each --from, in the same order.")
  private List<Path> logDirs = new ArrayList<>();

  Source source() {
    return new Source(dataDirs, logDirs);
  }
}
