package org.securekeeper.admin.dev;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Stack;
import java.util.concurrent.Callable;
import org.apache.zookeeper.ZooKeeperMain;
import org.apache.zookeeper.client.ConnectStringParser;
import org.securekeeper.admin.CommandException;
import picocli.CommandLine.Command;
import picocli.CommandLine.IParameterConsumer;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;

@Command(
    name = "shell",
    description = "Open ZooKeeper's own command-line client on a running dev cluster.")
final class ShellCommand implements Callable<Integer> {
  @Mixin private DirOption dir;

  @Parameters(
      paramLabel = "COMMAND",
      parameterConsumer = TheRest.class,
      description = "One command to run, such as 'ls -R /'. Without it, reads standard input.")
  private List<String> command = new ArrayList<>();

  @Override
  public Integer call() throws IOException, InterruptedException {
    Path config = dir.path().resolve(ClusterFolder.CLIENT).resolve(ClientAccess.CONFIG);
    List<String> args = new ArrayList<>();
    args.addAll(List.of("-server", runningCluster(), "-waitforconnection"));
    args.addAll(List.of("-client-configuration", config.toString()));
    args.addAll(command);
    // Or JLine warns whenever the input is a pipe.
    System.setProperty("org.jline.terminal.dumb", "true");
    ZooKeeperMain.main(args.toArray(String[]::new)); // Exits with the last command's code.
    return 0;
  }

  /** A killed {@code dev} leaves its connect file, and the client would retry in silence. */
  private String runningCluster() throws IOException {
    Path connect = dir.path().resolve(ClusterFolder.CONNECT);
    if (Files.isRegularFile(connect)) {
      String connectString = Files.readString(connect).strip();
      if (new ConnectStringParser(connectString)
          .getServerAddresses().stream().anyMatch(server -> listens(server.getPort()))) {
        return connectString;
      }
    }
    String quoted = DirOption.quoted(dir.path());
    throw new CommandException(
        "No cluster runs in " + dir.path() + ". Start one with: securekeeper dev --dir " + quoted);
  }

  private static boolean listens(int port) {
    try {
      ClientAccess.ask(ClientAccess.openPlain(port), "ruok");
      return true;
    } catch (IOException down) {
      return false;
    }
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
