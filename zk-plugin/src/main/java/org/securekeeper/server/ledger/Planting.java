package org.securekeeper.server.ledger;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.apache.zookeeper.Quotas;
import org.apache.zookeeper.data.StatPersisted;
import org.apache.zookeeper.server.DataNode;
import org.apache.zookeeper.server.EphemeralType;
import org.apache.zookeeper.server.ZKDatabase;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.ExplainedException;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.enclave.Fault;
import org.securekeeper.enclave.Op;

/** Gives a new ledger the tree as it stands, for the owner to found a generation on. */
final class Planting {
  private static final int CALL_BYTES = 1 << 20;

  /** An envelope as far as the end of its nonce, which names the value. */
  private static final int ENVELOPE_HEAD = 29;

  private static final int PERSISTENT = 0;
  private static final int EPHEMERAL = 1;
  private static final int REAPABLE = 2;

  private Planting() {}

  /** The tree must hold still. */
  static void plant(LedgerEnclave ledger, ZKDatabase tree, long zxid) {
    Collection<Long> sessions = List.copyOf(tree.getSessionWithTimeOuts().keySet());
    ArrayDeque<String> paths = new ArrayDeque<>(List.of(""));
    while (!paths.isEmpty()) {
      List<byte[]> nodes = new ArrayList<>();
      for (int bytes = 0; bytes < CALL_BYTES && !paths.isEmpty(); ) {
        String path = paths.pop();
        DataNode node = tree.getNode(path);
        if (!path.equals(Quotas.procZookeeper)) {
          node.getChildren().forEach(name -> paths.push(path + "/" + name));
        }
        byte[] described = describe(path.isEmpty() ? "/" : path, node);
        nodes.add(described);
        bytes += described.length;
      }
      FieldWriter call = new FieldWriter().i64(zxid).i32(paths.isEmpty() ? 1 : 0);
      call.list(sessions, FieldWriter::i64).list(nodes, FieldWriter::raw);
      try {
        ledger.call(Op.PLANT, call.toBytes());
      } catch (EnclaveException e) {
        throw e.fault() != Fault.MALFORMED
            ? e
            : new ExplainedException(
                "The ledger refuses a tree that ZooKeeper cannot have made: a node has more children"
                    + " than its cversion allows, or is ephemeral and has any. Restore a sound"
                    + " copy, or run 'securekeeper ledger disable'");
      }
      sessions = List.of();
    }
  }

  private static byte[] describe(String path, DataNode node) {
    boolean ephemeral = EphemeralType.get(node.stat.getEphemeralOwner()) == EphemeralType.NORMAL;
    return describe(path, node.getData(), node.stat, ephemeral);
  }

  static byte[] describe(
      String path, byte @Nullable [] stored, StatPersisted stat, boolean ephemeral) {
    byte[] data = Objects.requireNonNullElse(stored, new byte[0]);
    int mode = ephemeral ? EPHEMERAL : stat.getEphemeralOwner() == 0 ? PERSISTENT : REAPABLE;
    return new FieldWriter()
        .string(path)
        .i64(stat.getCzxid())
        .i64(stat.getMzxid())
        .i64(stat.getPzxid())
        .i64(stat.getCtime())
        .i64(stat.getMtime())
        .i32(stat.getVersion())
        .i32(stat.getCversion())
        .i32(mode)
        .i64(mode == EPHEMERAL ? stat.getEphemeralOwner() : 0)
        .i32(data.length)
        .bytes(Arrays.copyOf(data, Math.min(data.length, ENVELOPE_HEAD)))
        .toBytes();
  }
}
