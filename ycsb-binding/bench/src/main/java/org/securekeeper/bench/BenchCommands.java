package org.securekeeper.bench;

import java.util.List;
import org.securekeeper.admin.CommandGroup;

/** The side-by-side benchmark. */
public final class BenchCommands implements CommandGroup {
  @Override
  public List<Class<?>> commands() {
    return List.of(BenchCommand.class);
  }
}
