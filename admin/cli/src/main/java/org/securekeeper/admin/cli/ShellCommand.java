package org.securekeeper.admin.cli;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Stack;
import org.apache.zookeeper.ZooKeeperMain;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.dev.RunningCluster;
import picocli.CommandLine.Command;
import picocli.CommandLine.IParameterConsumer;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;

@Command(
    name = "shell",
    description = "Open ZooKeeper's own command-line client on a running dev cluster.")
final class ShellCommand extends Action {
  @Mixin private DirOption dir;

  @Parameters(
      paramLabel = "COMMAND",
      parameterConsumer = TheRest.class,
      description = "One command to run, such as 'ls -R /'. Without it, reads standard input.")
  private List<String> command = new ArrayList<>();

  @Override
  void run() throws IOException, InterruptedException {
    String absent =
        "No cluster runs in %s. Start one with: securekeeper dev --dir %s"
            .formatted(dir.path(), DirOption.quoted(dir.path()));
    RunningCluster cluster =
        RunningCluster.in(dir.path()).orElseThrow(() -> new CommandException(absent));
    List<String> args = new ArrayList<>();
    args.addAll(List.of("-server", cluster.connectString(), "-waitforconnection"));
    args.addAll(List.of("-client-configuration", cluster.client().configFile().toString()));
    args.addAll(command);
    // Or JLine warns whenever the input is a pipe.
    System.setProperty("org.jline.terminal.dumb", "true");
    ZooKeeperMain.main(args.toArray(String[]::new)); // Exits with the last command's code.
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
