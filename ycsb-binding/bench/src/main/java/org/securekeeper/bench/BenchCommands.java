package org.securekeeper.bench;

import java.util.List;
import java.util.Map;
import org.securekeeper.admin.CommandGroup;

/** The side-by-side benchmark. */
public final class BenchCommands implements CommandGroup {
  @Override
  public List<Map.Entry<String, List<Class<?>>>> commands() {
    return List.of(Map.entry("Measure speed", List.of(BenchCommand.class)));
  }
}
