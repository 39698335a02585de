package org.securekeeper.compat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.opentest4j.AssertionFailedError;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.TestClusters;

/**
 * Seeded random calls from several sessions get the same frames as from stock, and half as many
 * again under a padding rule, and under cover.
 */
class DifferentialTest {
  private static final long FIRST_SEED = Long.getLong("seed", 1);
  private static final int CALLS_PER_ROUND = 1_000;
  private static final int PADDING = 1024;
  private static final int SESSIONS = 4;
  private static final int MOST_DIFFERENCES = 30;

  /** The pairs of opcode and result, and the kinds of event, that have come up. */
  private final Set<String> seen = new TreeSet<>();

  @Test
  void tenThousandCalls() throws Exception {
    compare(
        Integer.getInteger("rounds", 10),
        TestClusters.options("differential-stock"),
        TestClusters.options("differential"));
  }

  @Test
  @Tag("long")
  void oneMillionCalls() throws Exception {
    compare(
        1_000,
        TestClusters.forLongRun("differential-stock"),
        TestClusters.forLongRun("differential"));
  }

  @Test
  void theComparisonSeesOneChangedByte() throws Exception {
    Twins twins = Twins.shared();
    try (SideBySide both = twins.sessions();
        WireClient stock = twins.stock().connect();
        WireClient secure = twins.secure().connect()) {
      both.call(0, Call.create("/changed"));
      stock.call(Call.setData("/changed", new byte[] {1}));
      secure.call(Call.setData("/changed", new byte[] {2}));

      assertThatThrownBy(() -> both.call(0, Call.getData("/changed")))
          .isInstanceOf(AssertionFailedError.class)
          .hasMessageContaining("SecureKeeper: getData");
    }
  }

  private void compare(int rounds, ClusterOptions stock, ClusterOptions secure) throws Exception {
    try (Twins twins = Twins.start(stock, secure)) {
      compare(rounds, twins, "/round");
      assertEverythingCameUp();

      String pad = "pad: {/: " + PADDING + "}";
      apply(twins, pad);
      compare(rounds / 2, twins, "/padded");
      assertThat(seen).contains("getData:OK", "multiRead:OK");

      // A round's top node is a rule's own path, or lies below one.
      apply(
          twins,
          LongStream.range(FIRST_SEED, FIRST_SEED + rounds / 4)
              .mapToObj(seed -> "/cover" + seed + ": 2, ")
              .collect(Collectors.joining("", pad + "\ncover: {", "/cover: 2}")));
      try (SideBySide both = twins.sessions()) {
        both.call(0, Call.create("/cover"));
      }
      compare(rounds / 4, twins, "/cover");
      compare(rounds / 2, twins, "/cover/");
      assertThat(seen)
          .contains("getData:OK", "getData:NOAUTH", "exists:NONODE", "removeWatches:OK")
          .contains("event:NodeCreated", "event:NodeChildrenChanged");
    }
  }

  private void apply(Twins twins, String policy) throws IOException {
    LocalCluster cluster = (LocalCluster) twins.secure().cluster();
    Path file = Files.writeString(cluster.dir().resolve("policy.yaml"), policy);
    Cli.run("policy", "apply", "--owner", cluster.ownerDir(), file).succeeded();
    seen.clear();
  }

  private void compare(int rounds, Twins twins, String top) throws Exception {
    List<String> differences = new ArrayList<>();
    for (int round = 0; round < rounds && differences.size() < MOST_DIFFERENCES; round++) {
      long seed = FIRST_SEED + round;
      try (SideBySide both = twins.sessions()) {
        if (top.startsWith("/cover")) {
          both.allowForCover();
        }
        playRound(both, seed, top + seed);
      } catch (AssertionFailedError difference) {
        differences.add(
            "\n\nUnder " + top + " with -Dseed=" + seed + "\n" + difference.getMessage());
      }
      if (round % 100 == 99) {
        System.out.println((round + 1) + " rounds, " + differences.size() + " with a difference");
      }
    }
    assertThat(differences).withFailMessage(() -> String.join("", differences)).isEmpty();
  }

  /** Each round has its own subtree and sessions, so that its seed alone repeats it. */
  private void playRound(SideBySide both, long seed, String root) throws Exception {
    Random random = new Random(new Random(seed).nextLong());
    RandomCalls calls = new RandomCalls(random, new RandomValues(random, root));
    both.call(0, Call.create(root));
    int sent = 0;
    while (sent < CALLS_PER_ROUND) {
      int session = random.nextInt(SESSIONS);
      switch (random.nextInt(20)) {
        case 0 -> both.end(session);
        case 1 -> both.disconnect(session);
        case 2, 3, 4 -> note(both.pipeline(session, calls.restoreWatches()));
        default -> {
          int count = Math.min(1 + random.nextInt(150), CALLS_PER_ROUND - sent);
          List<Call> pipeline = calls.pipeline(count);
          for (List<Call> part : RandomCalls.withoutRaces(pipeline)) {
            note(both.pipeline(session, part));
          }
          sent += pipeline.size();
        }
      }
    }
    for (int session = 0; session < SESSIONS; session++) {
      both.end(session);
    }
  }

  private void note(List<String> lines) {
    for (String line : lines) {
      String[] words = line.split(" ", 5);
      seen.add(words[0] + ":" + words[words[0].equals("event") ? 1 : 3]);
    }
  }

  /** Two servers that refused everything would agree too. */
  private void assertEverythingCameUp() {
    String opcodes =
        "create create2 createContainer createTTL delete setData setACL multi multiRead exists"
            + " getData getChildren getChildren2 getACL getEphemerals getAllChildrenNumber sync"
            + " addWatch checkWatches removeWatches setWatches setWatches2 whoAmI auth ping";
    assertThat(seen)
        .containsAll(Stream.of(opcodes.split(" ", -1)).map(opcode -> opcode + ":OK").toList())
        .contains("event:NodeCreated", "event:NodeDeleted", "event:NodeDataChanged")
        .contains("event:NodeChildrenChanged", "reconfig:RECONFIGDISABLED", "getData:NOAUTH")
        .contains("create:BADARGUMENTS", "create:INVALIDACL", "create:NOCHILDRENFOREPHEMERALS")
        .contains("create:NODEEXISTS", "delete:NOTEMPTY", "setData:BADVERSION");
  }
}
