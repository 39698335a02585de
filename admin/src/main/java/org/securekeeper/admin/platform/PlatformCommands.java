package org.securekeeper.admin.platform;

import java.util.List;
import org.securekeeper.admin.CommandGroup;

/** Checks of a host and of an enclave image. */
public final class PlatformCommands implements CommandGroup {
  @Override
  public List<Class<?>> commands() {
    return List.of(DoctorCommand.class, MeasureCommand.class);
  }
}
