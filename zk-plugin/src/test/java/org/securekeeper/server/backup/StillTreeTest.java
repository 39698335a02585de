package org.securekeeper.server.backup;

import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;
import java.util.Random;
import java.util.function.Function;
import org.apache.jute.Record;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.server.DataNode;
import org.apache.zookeeper.server.DataTree.ProcessTxnResult;
import org.apache.zookeeper.server.GuardedStorage;
import org.apache.zookeeper.server.HookedDatabase;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig;
import org.apache.zookeeper.txn.CreateTxn;
import org.apache.zookeeper.txn.DeleteTxn;
import org.apache.zookeeper.txn.SetDataTxn;
import org.apache.zookeeper.txn.TxnHeader;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StillTreeTest {
  /** A dash sorts before a slash, so the walk's order is not that of the paths as text. */
  private static final List<String> NAMES = List.of("a", "a-", "b");

  private final Random random = new Random(1);
  private HookedDatabase database;

  @Test
  void aWalkShowsItsZxidWhateverIsWrittenBeforeAndDuringIt(@TempDir Path dir) throws Exception {
    Properties settings = new Properties();
    settings.setProperty("dataDir", dir.toString());
    QuorumPeerConfig config = new QuorumPeerConfig();
    config.parseProperties(settings);
    database = new HookedDatabase(new GuardedStorage(config), new Bystander());
    for (int round = 0; round < 300; round++) {
      try (StillTree tree = new StillTree(database)) {
        write(20);
        long zxid = database.getDataTreeLastProcessedZxid();
        List<String> expected = new ArrayList<>();
        list("/", expected);
        write(20);
        List<String> shown = new ArrayList<>();

        tree.walk(
            zxid,
            node -> {
              shown.add(line(node));
              write(10);
            });

        assertThat(shown).as("round " + round).isEqualTo(expected);
      }
    }
  }

  private void write(int most) {
    for (int left = random.nextInt(most); left > 0; left--) {
      String path = "";
      DataNode node = database.getNode(path);
      for (int depth = random.nextInt(3); depth >= 0 && node != null; depth--) {
        path += "/" + NAMES.get(random.nextInt(NAMES.size()));
        node = database.getNode(path);
      }
      byte[] data = {(byte) random.nextInt()};
      if (node == null) {
        apply(OpCode.create, new CreateTxn(path, data, OPEN_ACL_UNSAFE, false, -1));
      } else if (node.getChildren().isEmpty() && random.nextInt(4) > 0) {
        apply(OpCode.delete, new DeleteTxn(path));
      } else {
        apply(OpCode.setData, new SetDataTxn(path, data, node.stat.getVersion() + 1));
      }
    }
  }

  private void apply(int type, Record txn) {
    long zxid = database.getDataTreeLastProcessedZxid() + 1;
    assertThat(database.processTxn(new TxnHeader(1, 0, zxid, zxid, type), txn, null).err).isZero();
  }

  private void list(String path, List<String> lines) {
    lines.add(line(Znode.in(database.getDataTree(), path)));
    database.getNode(path).getChildren().stream()
        .sorted()
        .forEach(name -> list((path.equals("/") ? "" : path) + "/" + name, lines));
  }

  private static String line(Znode node) {
    return List.of(node.path(), Arrays.toString(node.data()), node.stat(), node.childCount())
        .toString();
  }

  private static final class Bystander implements HookedDatabase.Observer {
    @Override
    public ProcessTxnResult apply(
        TxnHeader header, Record txn, Function<Record, ProcessTxnResult> tree) {
      return tree.apply(txn);
    }

    @Override
    public void loaded(long zxid) {}

    @Override
    public void beforeReplay() {}

    @Override
    public void replayed(TxnHeader header, Record txn) {}

    @Override
    public void afterLeadersSnapshot(long zxid) {}
  }
}
