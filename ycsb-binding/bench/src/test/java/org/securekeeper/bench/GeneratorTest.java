package org.securekeeper.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.channel.EventLoopGroup;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.common.NettyUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.StockCluster;

/** The generator against stock ZooKeeper, with ZooKeeper's own client as the witness. */
class GeneratorTest {
  private static final Duration SHORT = Duration.ofMillis(100);
  private static final Row ROW = new Row(Workload.MIX, new Clients(2, 5), 100, 40, 1);

  private static StockCluster cluster;
  private static EventLoopGroup thread;
  private static Generator generator;
  private static ZooKeeper witness;

  @BeforeAll
  static void start(@TempDir Path dir) throws Exception {
    cluster = StockCluster.start(ClusterOptions.in(dir).quickStart(), StockCluster.Transport.PLAIN);
    witness = cluster.connect();
    thread = NettyUtils.newNioOrEpollEventLoopGroup(1);
    var address =
        new InetSocketAddress(InetAddress.getLoopbackAddress(), cluster.replica(1).port());
    generator = new Generator("stock", thread.next(), List.of(address), null);
  }

  @AfterAll
  static void stop() throws Exception {
    witness.close();
    cluster.close();
    thread.shutdownGracefully(0, 1, TimeUnit.SECONDS).sync();
  }

  @Test
  void countsExactlyTheWritesThatTheServerMade() throws Exception {
    Tree tree = tree();
    try (Load load = new WireLoads.GetAndSet(generator, ROW, tree, 0)) {
      Tally tally = load.run(SHORT);

      assertThat(tally.errors()).isZero();
      assertThat(tally.operations()).isPositive().isEqualTo(writes(tree));
    }
  }

  @Test
  void aPacedMixSendsItsNumberOfCallsAndThreeInTenAreWrites() throws Exception {
    Tree tree = tree();
    try (Load load = new WireLoads.PacedMix(generator, ROW, tree, 10_000)) {
      assertThat(load.run(SHORT).operations()).isEqualTo(1000);
      assertThat(writes(tree)).isBetween(260L, 340L);
    }
  }

  @Test
  void aStallIsChargedToEveryPacedCallThatItHoldsUp() {
    List<WireSession> sessions = generator.open(1);
    AtomicBoolean first = new AtomicBoolean(true);
    Supplier<Call> calls =
        () -> {
          long end = System.nanoTime() + (first.getAndSet(false) ? SHORT.toNanos() * 3 : 0);
          while (System.nanoTime() - end < 0) {
            LockSupport.parkNanos(end - System.nanoTime());
          }
          return Call.sync();
        };

    Tally tally = generator.await(SHORT, () -> PacedLoop.start(sessions, 100, calls, SHORT));

    assertThat(tally.percentileMillis(50)).isGreaterThan(200);
  }

  @Test
  void aWrongAnswerIsAnErrorAndNoOperation() throws Exception {
    Tree tree = tree();
    byte[] data = witness.getData(tree.path(1), false, null);
    data[data.length - 1] ^= 1;
    witness.setData(tree.path(1), data, -1);
    witness.delete(tree.path(2), -1);
    BitSet taken = new BitSet();
    taken.set(0, 1000);

    for (Call wrong :
        List.of(
            Call.get(tree.path(1), tree.data(1)),
            Call.get(tree.path(3), tree.data(4)),
            Call.get(tree.path(2), tree.data(2)),
            Call.delete(tree.path(2)),
            Call.list(tree.directory(0), Tree.NODE_PREFIX, 20),
            Call.list(tree.directory(0), Tree.NODE_PREFIX, 19),
            Call.list(tree.directory(1), "name-", 20),
            Call.createSequential(tree.directory(1) + "/n", tree.data(0), taken),
            Call.multi(List.of(Call.delete(tree.path(3)), Call.delete(tree.path(2)))))) {
      List<WireSession> sessions = generator.open(1);
      Tally tally =
          generator.await(SHORT, () -> ClosedLoop.start(sessions, 1, () -> wrong, Duration.ZERO));

      assertThat(tally.errors()).as("opcode %d", wrong.opcode()).isOne();
      assertThat(tally.operations()).isZero();
    }
    assertThatThrownBy(() -> generator.require(1, i -> Call.delete(tree.path(2))))
        .isInstanceOf(CommandException.class);
  }

  @Test
  void aLostConnectionEndsTheRoundWithErrors() {
    List<WireSession> sessions = generator.open(1);
    Duration endless = Duration.ofDays(1);

    for (int round = 0; round < 2; round++) {
      Tally tally =
          generator.await(SHORT, () -> ClosedLoop.start(sessions, 5, Call::closeSession, endless));

      assertThat(tally.errors()).isPositive();
    }
  }

  @Test
  void loadsRemoveTheNodesThatTheyMade() throws Exception {
    int before = witness.getAllChildrenNumber("/");
    List<Load> loads =
        List.of(
            WireLoads.create(generator, ROW),
            WireLoads.sequential(generator, ROW),
            WireLoads.delete(generator, ROW));
    for (Load load : loads) {
      try (load) {
        load.prepare(SHORT);
        Tally tally = load.run(SHORT);
        assertThat(tally.operations()).isPositive();
        assertThat(tally.errors()).isZero();
      }
    }

    assertThat(witness.getAllChildrenNumber("/") - before).as("their folders").isEqualTo(6);
  }

  private static Tree tree() {
    Tree tree = new Tree(generator, 20, ROW.payload());
    tree.growTo(ROW.nodes());
    return tree;
  }

  private static long writes(Tree tree) throws Exception {
    long total = 0;
    for (int node = 0; node < tree.size(); node++) {
      total += witness.exists(tree.path(node), false).getVersion();
    }
    return total;
  }
}
