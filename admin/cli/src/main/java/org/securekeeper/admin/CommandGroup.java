package org.securekeeper.admin;

import java.util.List;

/** Subcommands that belong together. {@link Main} finds groups with the service loader. */
public interface CommandGroup {
  /** Picocli command classes, in the order in which the help lists them. */
  List<Class<?>> commands();
}
