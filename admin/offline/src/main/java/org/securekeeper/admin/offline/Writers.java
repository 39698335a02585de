package org.securekeeper.admin.offline;

import java.io.IOException;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.server.backup.Znode;

/** Reads from a stored value who wrote it. */
public final class Writers {
  private Writers() {}

  /** The client's name, or a sentence about why there is none. */
  public static String of(OwnerFolder owner, Source source, String path, Consumer<String> progress)
      throws IOException {
    String top = Backups.subtree(path);
    try (OwnerKeys keys = new OwnerKeys(owner)) {
      FolderState data = source.read(progress);
      Encrypted form = keys.formOf(data);
      Znode node = data.node(form.storedPath(top));
      if (node == null || form.open(node).damaged()) {
        throw new CommandException(
            "There is no genuine node at that path. Check its spelling, or run 'securekeeper verify'.");
      }
      int writer = form.codec().writer(top, node.data(), node.stat().getVersion());
      if (writer == 0) {
        return "The value names no writer: it is from a migration, or older than the audit trail.";
      }
      String names =
          owner.read().clientNames().entrySet().stream()
              .filter(each -> form.codec().writer(each.getKey()) == writer)
              .map(each -> each.getValue())
              .distinct()
              .collect(Collectors.joining(" or "));
      return names.isEmpty()
          ? "An outside CA's client that the policy does not name, with the id %08x."
              .formatted(writer)
          : names;
    }
  }
}
