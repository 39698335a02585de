package org.securekeeper.admin.cli;

import java.io.Console;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.offline.StoredNames;
import org.securekeeper.admin.owner.LedgerStart;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.Recovery;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "ledger",
    description = "Turn the ledger on or off, or go on after a crash.",
    subcommands = {
      LedgerCommand.Enable.class,
      LedgerCommand.Disable.class,
      LedgerCommand.Recover.class,
      LedgerCommand.ForgetWitness.class
    })
final class LedgerCommand {
  @Command(
      name = "enable",
      description = {
        "Turn the ledger on. It takes the tree as it stands, and lists what you should check in that.",
        "Clients lose their connections for a moment, and keep their sessions. Safe to repeat."
      })
  static final class Enable extends OwnerAction {
    @Mixin private RolloutOptions rollout;

    @Override
    void run() throws IOException, InterruptedException {
      OwnerFolder folder = owner.open();
      rollout.on(folder, this::say).enableLedger();
      List<String> toCheck = LedgerStart.report(folder);
      if (!toCheck.isEmpty()) {
        try (StoredNames names = new StoredNames(folder.read())) {
          toCheck.forEach(line -> say(names.reveal(line)));
        }
      }
    }
  }

  @Command(
      name = "disable",
      description = "Turn the ledger off. The data stays, and a host can then serve old values.")
  static final class Disable extends OwnerAction {
    @Mixin private RolloutOptions rollout;

    @Override
    void run() throws IOException, InterruptedException {
      rollout.on(owner.open(), this::say).disableLedger();
    }
  }

  @Command(
      name = "forget-witness",
      description = "Give up a witness that is lost for good, so that no recovery waits for it.")
  static final class ForgetWitness extends OwnerAction {
    @Parameters(paramLabel = "ID", description = "As 'status' shows it.")
    private String id = "";

    @Override
    void run() throws IOException {
      Recovery.forgetWitness(owner.open(), id);
      say("The service founds a generation without it. Clients keep their sessions.");
    }
  }

  @Command(
      name = "recover",
      description =
          "After a crash of the majority or a restore: show what is proved committed, and start"
              + " the next generation.")
  static final class Recover extends OwnerAction {
    enum Switch {
      ON,
      OFF
    }

    @Mixin private RolloutOptions rollout;

    @Option(names = "--yes", description = "Do not ask.")
    private boolean yes;

    @Option(
        names = "--accept-loss",
        description = "Go on even from a state that is older than one that was seen committed.")
    private boolean acceptLoss;

    @Option(
        names = "--standing-order",
        paramLabel = "on|off",
        description =
            "Only set after-crash: 'on' is trust-hosts, with which a host can drop the latest"
                + " writes at will, and 'off' goes back to ask.")
    private @Nullable Switch standingOrder;

    @Override
    void run() throws IOException, InterruptedException {
      OwnerFolder folder = owner.open();
      if (standingOrder != null) {
        boolean on = standingOrder == Switch.ON;
        folder.update("ledger standing order " + on, state -> state.setStandingOrder(on));
        say("After a crash, the service " + (on ? "takes" : "does not take") + " the hosts' word.");
        return;
      }
      Recovery recovery = Recovery.offered(folder);
      recovery.report().forEach(this::say);
      if (recovery.losesCommits() && !acceptLoss) {
        throw new CommandException(
            "Nothing was changed. Bring back the newest data, fill empty hosts with 'restore --all', or pass --accept-loss if you restored this state yourself.");
      }
      if (!yes && !confirmed()) {
        throw new CommandException("Nothing was changed. Pass --yes to recover.");
      }
      rollout.on(folder, this::say).recover(recovery);
    }

    @SuppressWarnings("SystemConsoleNull")
    private static boolean confirmed() {
      Console terminal = System.console();
      return terminal != null && "yes".equalsIgnoreCase(terminal.readLine("Type yes to recover: "));
    }
  }
}
