package org.securekeeper.compat;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.TestClusters;

/** Two unchanged SolrCloud nodes. */
@Tag("third-party")
class SolrTest {
  private static final String COLLECTION = "marked-collection";

  @Test
  void aCollectionAnswersQueriesAndStaysHidden() throws Exception {
    LocalCluster cluster = TestClusters.sharedEnsemble();
    Path solr = Jvm.thirdParty("solr");
    Path work = TestClusters.newFolder("solr");
    try (ZooKeeper client = cluster.connect()) {
      String root = TestClusters.subtree(client);
      ProcessBuilder user =
          Jvm.onThirdParty("solr")
              .asClientOf(cluster)
              .set("solr.install.dir", work)
              .run(
                  solr.resolve("SolrUser.java"),
                  cluster.connectString() + root,
                  solr.resolve("config"),
                  work,
                  COLLECTION);

      assertThat(Child.run(user.directory(work.toFile())).succeeded().out())
          .contains("colour:red found 10", "*:* found 30");
      assertThat(client.getChildren(root + "/collections", false)).containsOnly(COLLECTION);
    }
    assertThat(
            HostFiles.wordsHeld(
                cluster, List.of(COLLECTION, "solrconfig.xml", "luceneMatchVersion")))
        .isEmpty();
  }
}
