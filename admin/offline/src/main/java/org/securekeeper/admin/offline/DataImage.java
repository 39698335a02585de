package org.securekeeper.admin.offline;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.Closeable;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.zookeeper.Quotas;
import org.apache.zookeeper.data.ACL;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.LedgerHistory;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.server.backup.DataFiles;
import org.securekeeper.server.backup.Znode;
import org.securekeeper.server.ledger.LedgerForms;

/**
 * Writes the files on which every replica starts: one snapshot, the epochs, and the ledger's first
 * state. That state is of a ledger which the owner runs, seats and resigns. So the hosts see a
 * generation that has stopped cleanly, and have no say in what the next one starts on.
 */
public final class DataImage implements Closeable {
  /** Takes the files of a {@code version-2} folder, one after the other. */
  public interface Sink {
    OutputStream file(String name) throws IOException;
  }

  /** Where the zxids go on from. */
  record Position(long zxid, long currentEpoch, long acceptedEpoch) {}

  private final OwnerFolder owner;
  private final Sink sink;
  private final Position position;
  private final @Nullable OwnersLedger ledger;
  private final SnapshotWriter snapshot;

  DataImage(OwnerFolder owner, Form form, Position position, Sink sink) throws IOException {
    this.owner = owner;
    this.sink = sink;
    this.position = position;
    put(DataFolder.CURRENT_EPOCH, Long.toString(position.currentEpoch).getBytes(US_ASCII));
    put(DataFolder.ACCEPTED_EPOCH, Long.toString(position.acceptedEpoch).getBytes(US_ASCII));
    ledger =
        form instanceof Encrypted keys && LedgerHistory.isWanted(owner.read())
            ? new OwnersLedger(keys.keyset())
            : null;
    snapshot = new SnapshotWriter(sink.file("snapshot." + Long.toHexString(position.zxid)));
  }

  void begin(Map<Long, Integer> sessions, List<List<ACL>> acls) throws IOException {
    snapshot.begin(position.currentEpoch, sessions, acls);
  }

  /** A parent comes before its children. The node's ACL is given by its index. */
  void add(Znode node, int acl) throws IOException {
    snapshot.add(node.path(), node.data(), acl, node.stat());
    String path = node.path();
    if (ledger != null && !path.startsWith(Quotas.procZookeeper + "/")) {
      try {
        ledger.plant(node);
      } catch (ProtocolException e) {
        throw new CommandException(
            "The stored node %s has a Stat or a place that no ZooKeeper gives a node. Use another source."
                .formatted(path),
            e);
      }
    }
  }

  /** Returns the change to the owner's folder that makes the ledger's state count. */
  Consumer<OwnerState> finish() throws IOException {
    snapshot.finish(position.zxid);
    snapshot.close();
    if (ledger == null) {
      return state -> {};
    }
    LedgerHistory.Start start = LedgerHistory.startOn(owner, ledger.endPlanting(position.zxid));
    ledger.step(start.founding(), List.of(), List.of());
    put(
        DataFiles.LEDGER_PREFIX + DataFiles.RESIGNATIONS,
        LedgerForms.resignations(ledger.resign()));
    try (var out = new DataOutputStream(sink.file(DataFiles.LEDGER_PREFIX + DataFiles.EXPORT))) {
      ledger.export(out);
    }
    return start::adopt;
  }

  @Override
  public void close() throws IOException {
    try (ledger) {
      snapshot.close();
    }
  }

  private void put(String name, byte[] content) throws IOException {
    try (OutputStream out = sink.file(name)) {
      out.write(content);
    }
  }
}
