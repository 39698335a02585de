package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Stack;
import org.apache.zookeeper.ConfiguredShell;
import org.apache.zookeeper.client.ZKClientConfig;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.dev.RunningCluster;
import org.securekeeper.client.EnclaveTls;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.IParameterConsumer;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "shell",
    description = "Open ZooKeeper's own command-line client on a dev cluster, or on any other.")
final class ShellCommand extends Action {
  @Mixin private DirOption dir;

  @ArgGroup(exclusive = false, heading = "For a cluster other than dev's:%n")
  private @Nullable Remote remote;

  @Parameters(
      paramLabel = "COMMAND",
      parameterConsumer = TheRest.class,
      description = "One command to run, such as 'ls -R /'. Without it, reads standard input.")
  private List<String> command = new ArrayList<>();

  @Override
  void run() throws IOException, InterruptedException {
    if (remote != null) {
      open(remote.client, remote.servers);
      return;
    }
    String absent =
        "No cluster runs in %s. Give --client and --servers, or start one with: securekeeper dev --dir %s"
            .formatted(dir.path(), DirOption.quoted(dir.path()));
    RunningCluster cluster =
        RunningCluster.in(dir.path()).orElseThrow(() -> new CommandException(absent));
    open(cluster.client().dir(), cluster.connectString());
  }

  private void open(Path client, String servers) throws IOException, InterruptedException {
    EnclaveTls tls =
        EnclaveTls.builder(client)
            .certificateOnly()
            .onRefusal((replica, why) -> note(replica + " is not trusted: " + why.getMessage()))
            .build();
    ZKClientConfig config = tls.clientConfig();
    // With SASL on, ZooKeeper turns an address into a name, which the certificate may lack.
    config.setProperty(ZKClientConfig.ENABLE_CLIENT_SASL_KEY, "false");
    // Or JLine warns whenever the input is a pipe.
    System.setProperty("org.jline.terminal.dumb", "true");
    try {
      new ConfiguredShell(config).runAndExit(servers, command.toArray(String[]::new));
    } catch (IllegalArgumentException e) {
      throw usage("'" + servers + "' is not a list of replicas such as zk1:2181,zk2:2181.");
    }
  }

  static final class Remote {
    @Option(
        names = "--client",
        required = true,
        paramLabel = "DIR",
        description = "A folder from 'client issue'.")
    private Path client;

    @Option(
        names = "--servers",
        required = true,
        paramLabel = "HOSTS",
        description = "The replicas, such as zk1:2181,zk2:2181,zk3:2181.")
    private String servers;
  }

  /** Takes every word from the first on, so that options there are ZooKeeper's. */
  static final class TheRest implements IParameterConsumer {
    @Override
    @SuppressWarnings("JdkObsolete") // picocli chose Stack.
    public void consumeParameters(Stack<String> words, ArgSpec parameter, CommandSpec spec) {
      List<String> rest = parameter.getValue();
      while (!words.isEmpty()) {
        rest.add(words.pop());
      }
    }
  }
}
