package org.securekeeper.admin.dev;

import java.util.List;
import org.securekeeper.admin.CommandGroup;
import org.securekeeper.admin.cli.Commands;

/**
 * @deprecated {@code Main} finds the built-in commands by itself.
 */
@Deprecated
public final class DevCommands implements CommandGroup {
  @Override
  public List<Class<?>> commands() {
    return Commands.DEV;
  }
}
