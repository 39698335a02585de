package org.securekeeper.compat.suites;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.StockCluster;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.compat.Jvm;
import org.securekeeper.compat.SuperUser;

/** ZooKeeper's and Curator's own tests, from their published jars, against SecureKeeper. */
class ForeignSuitesTest {
  /** Curator's tests mostly sleep, so several run at once, each with a server of its own. */
  private static final int LANES = Integer.getInteger("lanes", 4);

  private static final int RACY_TRIES = 6;

  @TestFactory
  Stream<DynamicTest> quickOnesOfBoth() throws Exception {
    return run(SuiteLists.names("quick"), 1, Group.ORDINARY);
  }

  @TestFactory
  @Tag("long")
  Stream<DynamicTest> zooKeepersClientSuites() throws Exception {
    // One lane, since each JVM would pick the same ports.
    return run(SuiteLists.names("zookeeper"), 1, Group.ORDINARY);
  }

  @TestFactory
  @Tag("long")
  Stream<DynamicTest> curatorsRecipes() throws Exception {
    return run(SuiteLists.names("curator"), LANES, Group.ORDINARY);
  }

  @TestFactory
  @Tag("long")
  Stream<DynamicTest> curatorsRecipesThatLoseContainers() throws Exception {
    return run(SuiteLists.names("curator"), 1, Group.REAPED);
  }

  @Test
  @Tag("long")
  void curatorsRecipesWithRacesEachPassOnce() throws Exception {
    List<String> open = new ArrayList<>(SuiteLists.names("racy"));
    List<String> all = new ArrayList<>();
    for (int tries = 0; tries < RACY_TRIES && !open.isEmpty(); tries++) {
      List<String> results = results(SuiteLists.names("curator"), Group.RACY, false);
      open.removeAll(passed(results));
      all.addAll(results);
    }
    assertThat(open).as("never passed, in %s", all).isEmpty();
  }

  /** A byte quota counts stored bytes, so only the tests that expect plain bytes may differ. */
  @Test
  @Tag("long")
  void zooKeepersQuotaSuiteDiffersFromStockOnlyInByteCounts() throws Exception {
    List<String> quota = SuiteLists.names("quota");
    List<String> onStock = passed(results(quota, Group.ORDINARY, true));
    List<String> onOurs = passed(results(quota, Group.ORDINARY, false));

    assertThat(onOurs).isNotEmpty();
    assertThat(onStock)
        .filteredOn(test -> !onOurs.contains(test))
        .containsExactlyInAnyOrderElementsOf(SuiteLists.names("byte-counts"));
  }

  private static List<String> passed(List<String> results) {
    return results.stream()
        .filter(result -> result.startsWith("SUCCESSFUL"))
        .map(ForeignSuitesTest::name)
        .toList();
  }

  /** An exclusion must not hide a fault of SecureKeeper's. */
  @Test
  @Tag("long")
  void whatIsExcludedFailsOnStockToo() throws Exception {
    List<String> classes = new ArrayList<>(SuiteLists.names("zookeeper"));
    classes.addAll(SuiteLists.names("curator"));

    List<String> results = results(classes, Group.EXCLUDED, true);

    assertThat(results.stream().map(ForeignSuitesTest::name))
        .containsAll(SuiteLists.names("exclusions"));
    assertThat(results).allMatch(result -> result.startsWith("FAILED"));
  }

  private static String name(String result) {
    return result.split("\t", -1)[1];
  }

  private static Stream<DynamicTest> run(List<String> classes, int lanes, Group group)
      throws Exception {
    List<Callable<List<String>>> jobs = new ArrayList<>();
    for (int lane = 0; lane < lanes; lane++) {
      List<String> share =
          IntStream.iterate(lane, i -> i < classes.size(), i -> i + lanes)
              .mapToObj(classes::get)
              .toList();
      jobs.add(() -> results(share, group, false));
    }
    List<String> results = new ArrayList<>();
    ExecutorService pool = Executors.newCachedThreadPool();
    try {
      for (Future<List<String>> job : pool.invokeAll(jobs)) {
        results.addAll(job.get());
      }
    } finally {
      pool.shutdown();
    }
    assertThat(results).isNotEmpty();
    return results.stream()
        .map(
            result ->
                DynamicTest.dynamicTest(
                    name(result), () -> assertThat(result).startsWith("SUCCESSFUL")));
  }

  private static List<String> results(List<String> classes, Group group, boolean onStock)
      throws Exception {
    try (Cluster cluster = openServer(group, onStock)) {
      SuperUser.appoint(cluster);
      cluster.startAll();
      Path work = TestClusters.newFolder("suite");
      Path results = work.resolve("results");
      ProcessBuilder suite =
          Jvm.on(System.getProperty("java.class.path"))
              .asClientOf(cluster)
              .set("java.io.tmpdir", work)
              .run(SuiteMain.class.getName(), cluster.replica(1).port(), results, group);
      suite.command().addAll(classes);
      try (Child child = Child.start(suite.directory(work.toFile()))) {
        child.await(Duration.ofMinutes(30)).succeeded();
      }
      return Files.readAllLines(results);
    }
  }

  private static Cluster openServer(Group group, boolean onStock) throws Exception {
    int reapEveryMillis = group == Group.REAPED ? 10 : Integer.MAX_VALUE;
    ClusterOptions options =
        TestClusters.options("suite-server")
            .set("forceSync", "no")
            .set("enforceQuota", "true")
            .set("tickTime", "250")
            .set("minSessionTimeout", "2000")
            .set("maxSessionTimeout", "60000")
            .jvmFlags("-Dznode.container.checkIntervalMs=" + reapEveryMillis);
    return onStock
        ? StockCluster.open(options, StockCluster.Transport.TLS_JDK)
        : LocalCluster.open(options);
  }
}
