package org.securekeeper.admin.platform;

import java.util.List;
import org.securekeeper.admin.CommandGroup;
import org.securekeeper.admin.cli.Commands;

/**
 * @deprecated {@code Main} finds the built-in commands by itself.
 */
@Deprecated
public final class PlatformCommands implements CommandGroup {
  @Override
  public List<Class<?>> commands() {
    return Commands.PLATFORM;
  }
}
