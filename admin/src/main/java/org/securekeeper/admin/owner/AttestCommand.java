package org.securekeeper.admin.owner;

import java.io.IOException;
import java.io.PrintWriter;
import java.util.concurrent.Callable;
import org.securekeeper.admin.Logging;
import org.securekeeper.server.provision.Endpoint;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(name = "attest", description = "Run the attestation service for enrolled replicas.")
final class AttestCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private OwnerOptions owner;

  @Option(
      names = "--listen",
      required = true,
      paramLabel = "HOST:PORT",
      converter = Endpoints.class,
      description = "Such as 0.0.0.0:7181.")
  private Endpoint address;

  @Override
  public Integer call() throws IOException, InterruptedException {
    Logging.forServer();
    OwnerFolder folder = owner.open();
    try (AttestationService service = AttestationService.start(folder, address.resolve())) {
      PrintWriter out = spec.commandLine().getOut();
      out.println(
          "Listening on " + new Endpoint(address.host(), service.address().getPort()) + ".");
      out.println("Decisions go to " + folder.audit().file() + ".");
      if (folder.read().trust().measurements().isEmpty()) {
        out.println(
            "No measurement is trusted yet, so none will pass: see 'securekeeper trust add'.");
      }
      out.flush();
      service.awaitClose();
    }
    return 0;
  }
}
