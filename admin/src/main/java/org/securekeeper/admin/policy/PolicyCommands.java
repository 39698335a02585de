package org.securekeeper.admin.policy;

import java.util.List;
import org.securekeeper.admin.CommandGroup;

/** Access policy and padding. */
public final class PolicyCommands implements CommandGroup {
  @Override
  public List<Class<?>> commands() {
    return List.of(PolicyCommand.class, ExposureCommand.class);
  }
}
