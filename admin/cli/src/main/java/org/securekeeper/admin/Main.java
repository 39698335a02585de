package org.securekeeper.admin;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.security.Security;
import java.util.Properties;
import java.util.ServiceLoader;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.HelpCommand;
import picocli.CommandLine.IVersionProvider;

/** The {@code securekeeper} command. Exits with 0, 1 for a failure, or 2 for a usage error. */
@Command(
    name = "securekeeper",
    description = "Apache ZooKeeper for hosts that you do not trust.",
    synopsisSubcommandLabel = "COMMAND",
    footer = "%nNew here? Try 'securekeeper demo'.")
public final class Main {
  private Main() {}

  public static void main(String[] args) {
    // Java keeps a name's address for 30 s, and its absence for 10 s. A replica or a service that
    // has moved would be out of reach for that long.
    Security.setProperty("networkaddress.cache.ttl", "1");
    Security.setProperty("networkaddress.cache.negative.ttl", "1");
    System.exit(commandLine().execute(args));
  }

  /** Runs one command in this JVM and returns its exit code. */
  public static int run(PrintWriter out, PrintWriter err, String... args) {
    try {
      return commandLine().setOut(out).setErr(err).execute(args);
    } finally {
      out.flush();
      err.flush();
    }
  }

  private static CommandLine commandLine() {
    CommandLine root = new CommandLine(new Main());
    for (CommandGroup group : ServiceLoader.load(CommandGroup.class)) {
      group.commands().forEach(root::addSubcommand);
    }
    root.addSubcommand(new HelpCommand());
    addHelp(root);
    return root.setExpandAtFiles(false) // A name or path may start with '@'.
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setParameterExceptionHandler(Failures::reportUsage)
        .setExecutionExceptionHandler(Failures::report);
  }

  private static void addHelp(CommandLine command) {
    CommandLine.Model.CommandSpec spec = command.getCommandSpec();
    if (spec.findOption("--help") == null) {
      spec.mixinStandardHelpOptions(true);
    }
    spec.versionProvider(new Version());
    command.getSubcommands().values().forEach(Main::addHelp);
  }

  private static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() throws IOException {
      Properties build = new Properties();
      String pom = "/META-INF/maven/org.securekeeper/securekeeper-admin/pom.properties";
      try (InputStream in = Main.class.getResourceAsStream(pom)) {
        if (in != null) {
          build.load(in);
        }
      }
      return new String[] {
        "SecureKeeper "
            + build.getProperty("version", "(unpackaged build)")
            + ", on Apache ZooKeeper "
            + org.apache.zookeeper.Version.getVersion().split("-", 2)[0]
      };
    }
  }
}
