package org.securekeeper.admin;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.security.Security;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Properties;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.securekeeper.base.TimeSpans;
import org.securekeeper.server.provision.Endpoint;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Model.UsageMessageSpec;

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
    Map<String, Set<String>> tasks = new LinkedHashMap<>();
    for (CommandGroup group : ServiceLoader.load(CommandGroup.class)) {
      for (var task : group.commands()) {
        task.getValue().forEach(root::addSubcommand);
        tasks.put(
            task.getKey(),
            task.getValue().stream()
                .map(it -> it.getAnnotation(Command.class).name())
                .collect(Collectors.toSet()));
      }
    }
    root.getHelpSectionMap().remove(UsageMessageSpec.SECTION_KEY_COMMAND_LIST_HEADING);
    root.getHelpSectionMap()
        .put(UsageMessageSpec.SECTION_KEY_COMMAND_LIST, help -> byTask(help, tasks));
    addHelp(root);
    root.registerConverter(Duration.class, explained(TimeSpans::parse));
    root.registerConverter(Endpoint.class, explained(Endpoint::parse));
    return root.setExpandAtFiles(false) // A name or path may start with '@'.
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setParameterExceptionHandler(Failures::reportUsage)
        .setExecutionExceptionHandler(Failures::report);
  }

  private static <T> CommandLine.ITypeConverter<T> explained(Function<String, T> parser) {
    return text -> {
      try {
        return parser.apply(text);
      } catch (IllegalArgumentException e) {
        throw new CommandLine.TypeConversionException(e.getMessage());
      }
    };
  }

  private static String byTask(CommandLine.Help help, Map<String, Set<String>> tasks) {
    StringBuilder text = new StringBuilder();
    tasks.forEach(
        (task, names) -> {
          var commands = new LinkedHashMap<>(help.subcommands());
          commands.keySet().retainAll(names);
          text.append(help.createHeading("%n" + task + ":%n")).append(help.commandList(commands));
        });
    return text.toString();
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
