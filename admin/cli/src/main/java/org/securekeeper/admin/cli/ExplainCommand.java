package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Path;
import org.apache.zookeeper.common.PathUtils;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.offline.Explanation;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.admin.policy.PolicyFile;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "explain", description = "Print what a client may do at a path, and by which rule.")
final class ExplainCommand extends OwnerAction {
  @Mixin JsonOption json;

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
  void run() throws IOException {
    try {
      PathUtils.validatePath(path);
    } catch (IllegalArgumentException e) {
      throw new CommandException("Bad path '" + path + "': " + e.getMessage() + ".", e);
    }
    OwnerState state = owner.open().read();
    Policy policy = file == null ? state.policy() : PolicyFile.load(file, state.clients());
    Explanation.of(policy, name, state.clients()).lines(path).forEach(this::say);
  }
}
