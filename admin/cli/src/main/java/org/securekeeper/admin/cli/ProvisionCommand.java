package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.owner.Provisioning;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "provision", description = "Answer a replica's request file, without a network.")
final class ProvisionCommand extends OwnerAction {
  @Option(
      names = "--request",
      required = true,
      paramLabel = "FILE",
      description = "A copy of 'request' in the replica's state folder.")
  private Path request;

  @Option(names = "--out", paramLabel = "FILE", description = "Where the answer goes.")
  private @Nullable Path out;

  @Option(
      names = "--record-only",
      description = "Only note which bundle the replica has, for 'status' and 'keys rotate'.")
  private boolean recordOnly;

  @Override
  void run() throws IOException {
    Path answerFile = out;
    if (recordOnly == (answerFile != null)) {
      throw usage("Give either --out or --record-only.");
    }
    if (answerFile == null) {
      Provisioning.Outcome seen = Provisioning.record(owner.open(), request);
      sayf("%s has bundle %d, and the newest is %d.", seen.replica(), seen.held(), seen.newest());
    } else {
      Provisioning.Outcome given = Provisioning.answer(owner.open(), request, answerFile);
      sayf(
          "Wrote bundle %d for %s to %s. %s",
          given.newest(), given.replica(), answerFile, Provisioning.DELIVER);
    }
  }
}
