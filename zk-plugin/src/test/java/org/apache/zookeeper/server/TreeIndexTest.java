package org.apache.zookeeper.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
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

/** Our tree and stock's get the same writes, before and after ours stops keeping whole paths. */
class TreeIndexTest {
  /**
   * "Aa" and "BB" have one hash code, so every path has others that only its letters tell apart.
   */
  private static final List<String> NAMES = List.of("Aa", "BB", "AaAa", "c");

  private final List<String> paths = new ArrayList<>(List.of(""));
  private final Random random = new Random(1);
  private final DataTree stock = new DataTree();
  private final DataTree ours = new ReplayableTree();
  private long zxid;

  @Test
  void everyAnswerIsStocks() throws IOException {
    for (int parent = 0; paths.size() < 341; parent++) {
      for (String name : NAMES) {
        paths.add(paths.get(parent) + "/" + name);
      }
    }
    assertSame(ours);
    writeAtRandom(500);
    assertSame(ours);
    create("/filler");
    for (int i = 0; i < TreeIndex.WHOLE_PATHS; i++) {
      create("/filler/" + i);
    }
    writeAtRandom(10_000);
    assertThat(paths).filteredOn(path -> ours.getNode(path) != null).hasSizeBetween(50, 300);
    assertSame(ours);

    ByteArrayOutputStream snapshot = new ByteArrayOutputStream();
    ours.serialize(BinaryOutputArchive.getArchive(snapshot), "tree");
    DataTree loaded = new ReplayableTree();
    for (DataTree tree : List.of(stock, loaded)) {
      var bytes = new ByteArrayInputStream(snapshot.toByteArray());
      tree.deserialize(BinaryInputArchive.getArchive(bytes), "tree");
    }
    assertSame(loaded);
  }

  private void writeAtRandom(int count) {
    for (int i = 0; i < count; i++) {
      String path = paths.get(1 + random.nextInt(paths.size() - 1));
      DataNode node = stock.getNode(path);
      if (node == null) {
        create(path);
      } else if (node.getChildren().isEmpty()) {
        apply(OpCode.delete, new DeleteTxn(path));
      } else {
        apply(OpCode.setData, new SetDataTxn(path, new byte[random.nextInt(9)], i));
      }
    }
  }

  private void create(String path) {
    apply(OpCode.create, new CreateTxn(path, new byte[1], Ids.OPEN_ACL_UNSAFE, false, -1));
  }

  private void apply(int type, Record txn) {
    TxnHeader header = new TxnHeader(1, 0, ++zxid, zxid, type);
    assertThat(ours.processTxn(header, txn).err).isEqualTo(stock.processTxn(header, txn).err);
  }

  private void assertSame(DataTree tree) {
    assertThat(describe(tree)).isEqualTo(describe(stock));
  }

  private List<Object> describe(DataTree tree) {
    List<Object> facts = new ArrayList<>();
    facts.add(tree.getTreeDigest());
    facts.add(tree.getNodeCount());
    facts.add(tree.approximateDataSize());
    facts.add(tree.getAllChildrenNumber("/"));
    facts.add(tree.getAllChildrenNumber("/filler"));
    for (String path : paths) {
      DataNode node = tree.getNode(path);
      if (node != null) {
        List<String> children = node.getChildren().stream().sorted().toList();
        facts.add(path + " " + node.stat + children + tree.getAllChildrenNumber(path));
      }
    }
    return facts;
  }
}
