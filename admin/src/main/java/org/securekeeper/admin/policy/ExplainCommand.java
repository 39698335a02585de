package org.securekeeper.admin.policy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.apache.zookeeper.common.PathUtils;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.OwnerOptions;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.policy.Policy.Client;
import org.securekeeper.admin.policy.Policy.Principal;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(name = "explain", description = "Print what a client may do at a path, and by which rule.")
final class ExplainCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private OwnerOptions owner;

  @Option(
      names = "--name",
      required = true,
      paramLabel = "NAME",
      description = "A client of the policy, or one from `client issue`.")
  private String name;

  @Option(
      names = "--policy",
      paramLabel = "FILE",
      description = "Ask this file instead of the policy that is in force.")
  private @Nullable Path file;

  @Parameters(paramLabel = "PATH", description = "A znode's path. It need not exist.")
  private String path;

  @Override
  public Integer call() throws IOException {
    try {
      PathUtils.validatePath(path);
    } catch (IllegalArgumentException e) {
      throw new CommandException("Bad path '" + path + "': " + e.getMessage() + ".", e);
    }
    OwnerState state = owner.open().read();
    Policy policy = file == null ? state.policy() : PolicyFile.load(file, state.clients());
    Principal client =
        policy.clients().stream()
            .filter(each -> each.name().equals(name))
            .map(Client::principal)
            .findFirst()
            .or(() -> state.clients().issued(name))
            .orElseThrow(
                () ->
                    new CommandException(
                        "No client is called '%s'. See `policy show` and `client list`."
                            .formatted(name)));
    new Explanation(policy, client).lines(path).forEach(spec.commandLine().getOut()::println);
    return 0;
  }
}
