package org.securekeeper.admin.cli;

import picocli.CommandLine.Command;

/** Groups the commands on the access policy. */
@Command(
    name = "policy",
    description = "Decide who reads and writes what, and how payloads are padded.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {ApplyCommand.class, ShowCommand.class, ExplainCommand.class})
final class PolicyCommand {}
