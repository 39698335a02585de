package org.securekeeper.admin.offline;

import java.util.List;
import org.securekeeper.admin.CommandGroup;

/** Work on a data folder. */
public final class OfflineCommands implements CommandGroup {
  @Override
  public List<Class<?>> commands() {
    return List.of(MigrateCommand.class, CheckpointCommand.class, VerifyCommand.class);
  }
}
