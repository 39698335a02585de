package org.securekeeper.admin.cli;

import java.util.List;
import java.util.Map;
import org.securekeeper.admin.CommandGroup;
import picocli.CommandLine.HelpCommand;

/** The built-in commands, by task. Add a new one here. */
public final class Commands implements CommandGroup {
  @Override
  public List<Map.Entry<String, List<Class<?>>>> commands() {
    return List.of(
        task("Try it", DemoCommand.class, DevCommand.class, ShellCommand.class),
        task(
            "Set up a cluster",
            InitCommand.class,
            DeclarationCommand.class,
            TrustCommand.class,
            CollateralCommand.class,
            ReplicaCommand.class),
        task(
            "Run it",
            AttestCommand.class,
            ProvisionCommand.class,
            ServerCommand.class,
            StandbyCommand.class),
        task(
            "Admit clients",
            ClientCommand.class,
            PolicyCommand.class,
            ProxyCommand.class,
            SuperDigestCommand.class),
        task(
            "Keep it safe",
            StatusCommand.class,
            KeysCommand.class,
            LedgerCommand.class,
            HistoryCommand.class),
        task(
            "Look into it",
            TrailCommands.Audit.class,
            TrailCommands.Writer.class,
            ExposureCommand.class,
            NameCommands.Conceal.class,
            NameCommands.Reveal.class),
        task(
            "Back up and move data",
            BackupCommands.Take.class,
            BackupCommands.Restore.class,
            CheckpointCommand.class,
            VerifyCommand.class,
            MigrateCommand.class),
        task(
            "On this machine",
            DoctorCommand.class,
            MeasureCommand.class,
            ImageCommand.class,
            CompletionCommand.class,
            HelpCommand.class));
  }

  private static Map.Entry<String, List<Class<?>>> task(String name, Class<?>... commands) {
    return Map.entry(name, List.of(commands));
  }
}
