package org.securekeeper.admin.cli;

import java.util.List;
import java.util.stream.Stream;
import org.securekeeper.admin.CommandGroup;

/** The built-in commands, in the order in which the help lists them. Add a new one here. */
public final class Commands implements CommandGroup {
  public static final List<Class<?>> DEV =
      List.of(DemoCommand.class, DevCommand.class, ShellCommand.class);
  public static final List<Class<?>> OWNER =
      List.of(
          InitCommand.class,
          TrustCommand.class,
          CollateralCommand.class,
          ReplicaCommand.class,
          AttestCommand.class,
          ProvisionCommand.class,
          ServerCommand.class,
          ClientCommand.class,
          KeysCommand.class,
          LedgerCommand.class,
          HistoryCommand.class,
          StatusCommand.class,
          SuperDigestCommand.class);
  private static final List<Class<?>> CLIENTS = List.of(ProxyCommand.class);
  public static final List<Class<?>> POLICY = List.of(PolicyCommand.class, ExposureCommand.class);
  public static final List<Class<?>> OFFLINE =
      List.of(MigrateCommand.class, CheckpointCommand.class, VerifyCommand.class);
  public static final List<Class<?>> PLATFORM = List.of(DoctorCommand.class, MeasureCommand.class);

  private static final List<Class<?>> UPKEEP =
      List.of(
          DeclarationCommand.class,
          StandbyCommand.class,
          TrailCommands.Audit.class,
          TrailCommands.Writer.class,
          BackupCommands.Take.class,
          BackupCommands.Restore.class);
  private static final List<Class<?>> AIDS =
      List.of(NameCommands.Conceal.class, NameCommands.Reveal.class, CompletionCommand.class);

  @Override
  public List<Class<?>> commands() {
    return Stream.of(DEV, OWNER, UPKEEP, CLIENTS, POLICY, OFFLINE, PLATFORM, AIDS)
        .flatMap(List::stream)
        .toList();
  }
}
