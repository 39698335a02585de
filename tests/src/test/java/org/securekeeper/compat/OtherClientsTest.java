package org.securekeeper.compat;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.Python;
import org.securekeeper.cluster.TestClusters;

class OtherClientsTest {
  private final LocalCluster cluster = TestClusters.shared();

  @Test
  void kazoosRecipes() throws Exception {
    Outcome outcome = Python.run(cluster.client(), "kazoo_recipes.py", cluster.connectString());

    assertThat(outcome.succeeded().err()).contains("Ran 17 tests");
  }

  @Test
  void theShellOfZooKeeper38OverTls12() throws Exception {
    Path jars = TestClusters.checkout().resolve("tests/target/zookeeper-releases");
    String classPath =
        Stream.concat(
                Stream.of(jars + "/zookeeper-3.8.4.jar", jars + "/zookeeper-jute-3.8.4.jar"),
                Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                    .filter(
                        jar ->
                            !Path.of(jar).getFileName().toString().matches("(zookeeper|jline).*")))
            .collect(Collectors.joining(File.pathSeparator));
    String root;
    try (ZooKeeper client = cluster.connect()) {
      root = TestClusters.subtree(client);
    }
    ProcessBuilder shell =
        Jvm.on(classPath)
            .asClientOf(cluster)
            .set("zookeeper.ssl.enabledProtocols", "TLSv1.2")
            .run("org.apache.zookeeper.ZooKeeperMain", "-server", cluster.connectString() + root);

    try (Child child = Child.start(shell)) {
      Outcome outcome =
          child.finish(
              """
              version
              addauth digest ann:secret
              addWatch /
              create -s /job- first auth::cdrwa
              set /job-0000000000 second
              get -s /job-0000000000
              getAcl /job-0000000000
              ls /
              quit
              """);

      assertThat(outcome.out() + outcome.err())
          .contains("ZooKeeper CLI version: 3.8.", "Created /job-0000000000", "\nsecond\n")
          .contains("dataLength = 6", "'digest,'ann:", "[job-0000000000]")
          .contains("type:NodeDataChanged path:/job-0000000000");
    }
  }
}
