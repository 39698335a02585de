package org.securekeeper.admin.dev;

import java.util.List;
import org.securekeeper.admin.CommandGroup;

/** Local clusters. */
public final class DevCommands implements CommandGroup {
  @Override
  public List<Class<?>> commands() {
    return List.of(DemoCommand.class, DevCommand.class, ShellCommand.class);
  }
}
