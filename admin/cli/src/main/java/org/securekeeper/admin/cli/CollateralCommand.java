package org.securekeeper.admin.cli;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.securekeeper.evidence.CollateralFetch;
import org.securekeeper.evidence.TcbList;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "collateral",
    description = "Get Intel's signed patch levels and revocation lists.",
    subcommands = CollateralCommand.Fetch.class)
final class CollateralCommand {
  @Command(name = "fetch", description = "Fill or renew a folder for 'trust set --collateral'.")
  static final class Fetch extends Action {
    @Option(
        names = "--from",
        required = true,
        paramLabel = "URL",
        description = "A caching service (PCCS), or https://api.trustedservices.intel.com.")
    private URI service;

    @Option(
        names = "--fmspc",
        paramLabel = "HEX",
        split = ",",
        description = "A family of machines to add. Those in the folder are always renewed.")
    private List<String> fmspcs = new ArrayList<>();

    @Option(
        names = "--tcb-list",
        paramLabel = "LIST",
        description = "Intel's early (the default) or standard list.")
    private String list = TcbList.EARLY.label();

    @Parameters(paramLabel = "DIR", description = "It is made if it does not exist.")
    private Path folder;

    @Override
    void run() throws IOException {
      try {
        for (var family : CollateralFetch.fill(folder, service, fmspcs, TcbList.parse(list))) {
          say(
              "FMSPC %s: TCB evaluation %d. Fetch again before %s."
                  .formatted(family.fmspc(), family.tcbEvaluation(), family.ends()));
        }
      } catch (IllegalArgumentException e) {
        throw usage(String.valueOf(e.getMessage()));
      }
    }
  }
}
