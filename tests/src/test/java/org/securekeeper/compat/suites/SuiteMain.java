package org.securekeeper.compat.suites;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintWriter;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;
import java.util.function.Predicate;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.securekeeper.compat.SuperUser;

/**
 * Runs foreign test classes against a running server, in a JVM of their own since they change
 * system properties. Arguments: the server's port, a file for the results, the group, and the
 * classes.
 */
final class SuiteMain implements TestExecutionListener {
  private final Properties properties = (Properties) System.getProperties().clone();
  private final ZooKeeper janitor;
  private final PrintWriter results;
  private long started;

  private SuiteMain(ZooKeeper janitor, PrintWriter results) {
    this.janitor = janitor;
    this.results = results;
  }

  public static void main(String[] args) throws Exception {
    System.setProperty(RelayCnxnFactory.SERVER_PORT, args[0]);
    System.setProperty(
        ServerCnxnFactory.ZOOKEEPER_SERVER_CNXN_FACTORY, RelayCnxnFactory.class.getName());
    System.setProperty("zookeeper.forceSync", "no");
    System.setProperty("zookeeper.preAllocSize", "64");

    Predicate<String> wanted = Group.valueOf(args[2]).members();
    PostDiscoveryFilter group = test -> FilterResult.includedIf(wanted.test(name(test)));
    var request =
        LauncherDiscoveryRequestBuilder.request()
            .selectors(Arrays.stream(args).skip(3).map(DiscoverySelectors::selectClass).toList())
            .filters(EngineFilter.includeEngines("junit-jupiter"), group)
            .configurationParameter("junit.jupiter.execution.timeout.default", "3m")
            .build();
    try (ZooKeeper janitor = new ZooKeeper("127.0.0.1:" + args[0], 40_000, event -> {});
        PrintWriter results = new PrintWriter(args[1], UTF_8)) {
      janitor.addAuthInfo("digest", SuperUser.LOGIN.getBytes(UTF_8));
      LauncherFactory.create().execute(request, new SuiteMain(janitor, results));
    }
    System.exit(0); // Some of the tests leave threads behind.
  }

  private static String name(TestDescriptor test) {
    return test.getSource().map(SuiteMain::name).orElse("");
  }

  private static String name(Object source) {
    return source instanceof MethodSource method
        ? method.getJavaClass().getSimpleName() + "." + method.getMethodName()
        : source.toString();
  }

  /** Each test expects a new server, so it gets an empty tree. */
  @Override
  public void executionStarted(TestIdentifier test) {
    if (test.getSource().orElse(null) instanceof ClassSource) {
      // An earlier class may have removed the properties that lead to the server under test.
      System.setProperties((Properties) properties.clone());
    }
    if (!test.isTest()) {
      return;
    }
    try {
      deleteBelow("");
      janitor.setACL("/", Ids.OPEN_ACL_UNSAFE, -1);
    } catch (KeeperException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
    started = System.nanoTime();
  }

  private void deleteBelow(String parent) throws KeeperException, InterruptedException {
    try {
      for (String child : janitor.getChildren(parent.isEmpty() ? "/" : parent, false)) {
        String path = parent + "/" + child;
        deleteBelow(path);
        if (!List.of("/zookeeper", "/zookeeper/quota", "/zookeeper/config").contains(path)) {
          janitor.delete(path, -1, (code, deleted, context) -> {}, null);
        }
      }
    } catch (KeeperException.NoNodeException expired) {
      // An ephemeral or container node went by itself.
    }
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    if (test.isTest() || result.getStatus() == TestExecutionResult.Status.FAILED) {
      result.getThrowable().ifPresent(failure -> failure.printStackTrace(System.out));
      results.printf(
          "%s\t%s\t%d ms\t%s%n",
          result.getStatus(),
          test.getSource().map(SuiteMain::name).orElse(test.getDisplayName()),
          (System.nanoTime() - started) / 1_000_000,
          result.getThrowable().map(Object::toString).orElse("").replaceAll("\\s+", " "));
      results.flush();
    }
  }
}
