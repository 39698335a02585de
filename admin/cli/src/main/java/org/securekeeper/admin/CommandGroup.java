package org.securekeeper.admin;

import java.util.List;
import java.util.Map;

/** Subcommands that belong together. {@link Main} finds groups with the service loader. */
public interface CommandGroup {
  /** Picocli command classes under their task, in the order in which the help lists them. */
  List<Map.Entry<String, List<Class<?>>>> commands();
}
