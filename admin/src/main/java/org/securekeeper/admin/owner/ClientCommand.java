package org.securekeeper.admin.owner;

import java.io.IOException;
import java.time.Instant;
import java.util.concurrent.Callable;
import org.securekeeper.base.Table;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
    name = "client",
    description = "Issue, list and revoke client certificates.",
    subcommands = {
      ClientIssueCommand.class,
      ClientCommand.Listing.class,
      ClientRevokeCommand.class
    })
final class ClientCommand {
  @Command(name = "list", description = "Print every certificate that was issued.")
  static final class Listing implements Callable<Integer> {
    @Spec private CommandSpec spec;
    @Mixin private OwnerOptions owner;

    @Override
    public Integer call() throws IOException {
      Table table = new Table("CLIENT", "STATE", "ENDS", "SERIAL");
      for (Clients.Issued each : owner.open().read().clients().certificates()) {
        Instant end = Instant.ofEpochSecond(each.notAfter());
        String state = each.revoked() ? "revoked" : end.isBefore(Instant.now()) ? "ended" : "valid";
        table.add(each.name(), state, end, each.serial());
      }
      table.print(spec.commandLine().getOut());
      return 0;
    }
  }
}
