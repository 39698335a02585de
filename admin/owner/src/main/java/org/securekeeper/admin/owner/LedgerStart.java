package org.securekeeper.admin.owner;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.securekeeper.base.SafeText;
import org.securekeeper.server.provision.Statement;
import org.securekeeper.server.provision.Statement.Notable;

/**
 * What the owner should check of the tree that the ledger took from a host. A host that calls a
 * node a container can delete it at any later time, and one that raises a counter can freeze it.
 */
public final class LedgerStart {
  private static final String RECORD = "ledger-start";

  private LedgerStart() {}

  /** Keeps the genuine statement of the tree on which the first generation is founded. */
  static void keep(LedgerStore store, Statement planted) throws IOException {
    store.write(RECORD, planted.signed());
  }

  /** For the owner's log, since the service may turn the ledger on with nobody watching. */
  static String hint(Statement planted) {
    long count = planted.notable().count();
    return count == 0 ? "" : " ('ledger enable' lists " + count + " of its nodes to check)";
  }

  /** Lines for a person, with stored paths in them. Empty if there is nothing to check. */
  public static List<String> report(OwnerFolder folder) throws IOException {
    byte[] kept = new FolderLedgerStore(folder, folder.read()).read(RECORD);
    Notable notable = kept.length == 0 ? Notable.NONE : Statement.decode(kept).notable();
    if (notable.count() == 0) {
      return List.of();
    }
    List<String> lines = new ArrayList<>();
    lines.add(
        "When it was turned on, the ledger took these on a host's word. If one is wrong, delete"
            + " that node and create it again.");
    for (Notable.Node node : notable.first()) {
      String path = SafeText.escape(node.storedPath());
      if (node.reapable()) {
        lines.add("  A container or TTL node, which a host may delete once it is empty: " + path);
      }
      if (node.counter() < 0 || node.counter() >= Notable.HIGH_COUNTER) {
        lines.add("  A counter of " + node.counter() + " children ever created: " + path);
      }
    }
    if (notable.count() > notable.first().size()) {
      lines.add("  Such nodes that are not listed: " + (notable.count() - notable.first().size()));
    }
    return lines;
  }
}
