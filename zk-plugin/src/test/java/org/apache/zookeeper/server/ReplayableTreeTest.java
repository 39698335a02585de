package org.apache.zookeeper.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.apache.jute.BinaryInputArchive;
import org.apache.jute.BinaryOutputArchive;
import org.apache.jute.Record;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.txn.CreateTxn;
import org.apache.zookeeper.txn.DeleteTxn;
import org.apache.zookeeper.txn.SetDataTxn;
import org.apache.zookeeper.txn.TxnHeader;
import org.junit.jupiter.api.Test;

/** Random writes go on while a snapshot is taken, and the log is then replayed over it. */
class ReplayableTreeTest {
  private static final List<String> PATHS = List.of("/a", "/b", "/a/x", "/a/y", "/b/x", "/a/x/z");
  private static final int SEEDS = 2000;

  @Test
  void theReplayGivesTheTreeThatWasWritten() throws IOException {
    assertThat(seedsThatGoWrong(ReplayableTree::new, false)).isEmpty();
  }

  /** Once this fails, ZooKeeper has mended its replay, and {@link ReplayableTree} can go. */
  @Test
  void stocksReplayDoesNot() throws IOException {
    assertThat(seedsThatGoWrong(DataTree::new, true)).isNotEmpty();
  }

  /** Unless some node keeps the ACL in use, stock's replay can also throw. */
  private static List<Integer> seedsThatGoWrong(Supplier<DataTree> kind, boolean aclStays)
      throws IOException {
    List<Integer> wrong = new ArrayList<>();
    for (int seed = 0; seed < SEEDS; seed++) {
      History history = new History(new Random(seed));
      if (aclStays) {
        history.create("/other", history.tree.getNode(""));
      }
      history.write(20);
      int before = history.log.size();
      byte[] snapshot = history.snapshot();
      DataTree loaded = kind.get();
      loaded.deserialize(BinaryInputArchive.getArchive(new ByteArrayInputStream(snapshot)), "tree");
      history.log.stream().skip(before).forEach(it -> loaded.processTxn(it.header, it.txn));
      if (!describe(loaded).equals(describe(history.tree))) {
        wrong.add(seed);
      }
    }
    return wrong;
  }

  private static Map<String, String> describe(DataTree tree) {
    Map<String, String> nodes = new TreeMap<>();
    for (String path : PATHS) {
      DataNode node = tree.getNode(path);
      if (node != null) {
        nodes.put(path, node.stat + " " + tree.getACL(node) + new TreeSet<>(node.getChildren()));
      }
    }
    return nodes;
  }

  private record Logged(TxnHeader header, Record txn) {}

  private static final class History {
    final DataTree tree = new DataTree();
    final List<Logged> log = new ArrayList<>();
    private final Random random;

    History(Random random) {
      this.random = random;
    }

    byte[] snapshot() throws IOException {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      tree.serialize(
          new BinaryOutputArchive(new DataOutputStream(bytes)) {
            @Override
            public void writeString(String text, String tag) throws IOException {
              write(tag.equals("path") ? random.nextInt(20) : 0);
              super.writeString(text, tag);
            }
          },
          "tree");
      return bytes.toByteArray();
    }

    void write(int tries) {
      for (int i = 0; i < tries; i++) {
        String path = PATHS.get(random.nextInt(PATHS.size()));
        DataNode node = tree.getNode(path);
        DataNode parent = tree.getNode(path.substring(0, path.lastIndexOf('/')));
        if (node == null && parent != null) {
          create(path, parent);
        } else if (node != null && random.nextInt(4) == 0) {
          apply(OpCode.setData, new SetDataTxn(path, new byte[0], node.stat.getVersion() + 1));
        } else if (node != null && node.getChildren().isEmpty()) {
          apply(OpCode.delete, new DeleteTxn(path));
        }
      }
    }

    void create(String path, DataNode parent) {
      int counter = parent.stat.getCversion() + 1;
      apply(
          random.nextBoolean() ? OpCode.create : OpCode.create2,
          new CreateTxn(path, new byte[0], Ids.OPEN_ACL_UNSAFE, false, counter));
    }

    private void apply(int type, Record txn) {
      long zxid = log.size() + 1L;
      log.add(new Logged(new TxnHeader(1, 0, zxid, zxid, type), txn));
      tree.processTxn(log.get(log.size() - 1).header, txn);
    }
  }
}
