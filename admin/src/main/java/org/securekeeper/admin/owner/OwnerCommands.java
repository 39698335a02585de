package org.securekeeper.admin.owner;

import java.util.List;
import org.securekeeper.admin.CommandGroup;

/** The owner's commands. */
public final class OwnerCommands implements CommandGroup {
  @Override
  public List<Class<?>> commands() {
    return List.of(
        InitCommand.class,
        TrustCommand.class,
        ReplicaCommand.class,
        AttestCommand.class,
        ProvisionCommand.class,
        ServerCommand.class,
        ClientCommand.class,
        KeysCommand.class,
        StatusCommand.class,
        SuperDigestCommand.class);
  }
}
