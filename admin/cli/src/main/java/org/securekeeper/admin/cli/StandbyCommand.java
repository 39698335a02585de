package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Path;
import org.securekeeper.admin.owner.Standby;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "standby",
    description = "Keep a second folder that renews bundles while the first is down.",
    subcommands = {StandbyCommand.Copy.class, StandbyCommand.Promote.class})
final class StandbyCommand {
  @Command(name = "copy", description = "Make a standby's folder, or bring it up to date.")
  static final class Copy extends OwnerAction {
    @Option(names = "--out", required = true, paramLabel = "DIR", description = "The standby's.")
    private Path out;

    @Override
    void run() throws IOException {
      Standby.copy(owner.open(), out);
      say(
          out
              + " is a standby. Run 'securekeeper attest' on it. It follows every change but 'keys replace'.");
    }
  }

  @Command(
      name = "promote",
      description = "Let a standby make changes, in the first folder's place.")
  static final class Promote extends OwnerAction {
    @Override
    void run() throws IOException {
      Standby.promote(owner.open());
      say("This is now the owner's folder. Make a new standby, at the first one's address.");
    }
  }
}
