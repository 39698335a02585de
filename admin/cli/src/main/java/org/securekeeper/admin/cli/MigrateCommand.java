package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Path;
import org.securekeeper.admin.offline.Migrator;
import org.securekeeper.admin.owner.OwnerFolder;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "migrate",
    description = "Copy a stopped ensemble's data: in, out, or to new keys.",
    synopsisSubcommandLabel = "COMMAND",
    subcommands = {
      MigrateCommand.Encrypt.class,
      MigrateCommand.Decrypt.class,
      MigrateCommand.Rekey.class
    })
final class MigrateCommand {
  private MigrateCommand() {}

  @Command(name = "encrypt", description = "Encrypt stock ZooKeeper's data.", sortOptions = false)
  static final class Encrypt extends Step {
    @Override
    Migrator.Result migrate(Migrator migrator, Path target) throws IOException {
      return migrator.encrypt(target);
    }
  }

  @Command(name = "decrypt", description = "Decrypt data for stock ZooKeeper.", sortOptions = false)
  static final class Decrypt extends OfEncrypted {
    @Override
    Migrator.Result migrate(Migrator migrator, Path target) throws IOException {
      return migrator.acceptLoss(acceptLoss).decrypt(target);
    }
  }

  @Command(
      name = "rekey",
      description = "Encrypt data under new keys, and retire all old ones.",
      sortOptions = false)
  static final class Rekey extends OfEncrypted {
    @Override
    Migrator.Result migrate(Migrator migrator, Path target) throws IOException {
      return migrator.acceptLoss(acceptLoss).rekey(target);
    }

    @Override
    void advise() {
      say("Back up the owner's folder now: older copies cannot read this data.");
    }
  }

  private abstract static class OfEncrypted extends Step {
    @Option(
        names = "--accept-loss",
        description =
            "Go on though the ledger does not prove that this is the cluster's last state.")
    boolean acceptLoss;
  }

  private abstract static class Step extends OwnerAction {
    @Mixin private SourceOptions from;

    @Option(
        names = "--to",
        required = true,
        paramLabel = "DATA",
        description = "A new or empty folder for the result.")
    private Path target;

    @Option(
        names = "--drop-damaged",
        description = "Go on past damaged files and nodes, and list them.")
    private boolean dropDamaged;

    abstract Migrator.Result migrate(Migrator migrator, Path target) throws IOException;

    void advise() {}

    @Override
    void run() throws IOException {
      OwnerFolder folder = owner.open();
      var migrator = new Migrator(folder, from.source(), dropDamaged, this::say, this::note);
      Migrator.Result result = migrate(migrator, target);
      sayf("Wrote %,d nodes at zxid 0x%x to %s", result.nodes(), result.zxid(), target);
      say(
          "Give every replica a copy of its version-2 folder, in place of its old snapshots and logs.");
      advise();
    }
  }
}
