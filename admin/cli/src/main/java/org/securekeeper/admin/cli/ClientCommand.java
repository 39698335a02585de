package org.securekeeper.admin.cli;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.securekeeper.admin.owner.Clients;
import org.securekeeper.base.Table;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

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
    private record Row(String client, String state, String ends, String serial) {}

    @Mixin JsonOption json;

    @Override
    void run() throws IOException {
      List<Row> rows = new ArrayList<>();
      for (Clients.Issued each : owner.open().read().clients().certificates()) {
        Instant end = Instant.ofEpochSecond(each.notAfter());
        String state = each.revoked() ? "revoked" : end.isBefore(Instant.now()) ? "ended" : "valid";
        rows.add(new Row(each.name(), state, end.toString(), each.serial()));
      }
      json.result = rows;
      Table table = new Table("CLIENT", "STATE", "ENDS", "SERIAL");
      rows.forEach(row -> table.add(row.client(), row.state(), row.ends(), row.serial()));
      say(table);
    }
  }
}
