package org.securekeeper.admin.cli;

import java.io.IOException;
import org.securekeeper.admin.Logging;
import org.securekeeper.admin.backup.BackupSchedule;
import org.securekeeper.admin.owner.AttestationService;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.server.provision.Endpoint;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "attest", description = "Run the attestation service for enrolled replicas.")
final class AttestCommand extends OwnerAction {
  @Option(
      names = "--listen",
      required = true,
      paramLabel = "HOST:PORT",
      description = "Such as 0.0.0.0:7181.")
  private Endpoint address;

  @Override
  void run() throws IOException, InterruptedException {
    Logging.forServer();
    OwnerFolder folder = owner.open();
    try (AttestationService service = AttestationService.start(folder, address.resolve());
        BackupSchedule unused = BackupSchedule.start(folder)) {
      say("Listening on " + new Endpoint(address.host(), service.address().getPort()) + ".");
      say("Decisions go to " + folder.logFile() + ".");
      if (folder.read().trust().measurements().isEmpty()) {
        say("No measurement is trusted yet, so none will pass: see 'securekeeper trust add'.");
      }
      service.awaitClose();
    }
  }
}
