package org.securekeeper.admin.cli;

import java.io.IOException;
import java.time.Instant;
import org.securekeeper.admin.owner.Clients;
import org.securekeeper.base.Table;
import picocli.CommandLine.Command;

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
  static final class Listing extends OwnerAction {
    @Override
    void run() throws IOException {
      Table table = new Table("CLIENT", "STATE", "ENDS", "SERIAL");
      for (Clients.Issued each : owner.open().read().clients().certificates()) {
        Instant end = Instant.ofEpochSecond(each.notAfter());
        String state = each.revoked() ? "revoked" : end.isBefore(Instant.now()) ? "ended" : "valid";
        table.add(each.name(), state, end, each.serial());
      }
      table.print(out());
    }
  }
}
