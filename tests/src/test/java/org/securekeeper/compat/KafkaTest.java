package org.securekeeper.compat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonParser;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.TestClusters;

/** Two unchanged Kafka brokers in ZooKeeper mode, with ACLs on their nodes. */
@Tag("third-party")
class KafkaTest {
  private static final String OLDER = "marked-topic-older";
  private static final String NEWER = "marked-topic-newer";

  private final List<String> addresses =
      List.of("127.0.0.1:" + FreePorts.next(), "127.0.0.1:" + FreePorts.next());

  @Test
  void topicsOutliveTheControllerAndStayHidden() throws Exception {
    LocalCluster cluster = TestClusters.sharedEnsemble();
    try (Child first = startBroker(cluster, 0);
        Child second = startBroker(cluster, 1);
        ZooKeeper guest = cluster.newClient("guest").connect(cluster.connectString() + "/kafka")) {
      first.awaitOutput("[KafkaServer id=0] started");
      second.awaitOutput("[KafkaServer id=1] started");
      assertThat(use(String.join(",", addresses), 2, OLDER))
          .containsExactlyInAnyOrder(read(OLDER, 0, 2), read(OLDER, 1, 2));
      assertThatThrownBy(() -> guest.setData("/brokers/topics/" + OLDER, null, -1))
          .isInstanceOf(KeeperException.NoAuthException.class);

      int lost = controller(guest);
      (lost == 0 ? first : second).close();

      assertThat(use(addresses.get(1 - lost), 1, NEWER, OLDER))
          .containsExactlyInAnyOrder(
              read(OLDER, 0, 2),
              read(OLDER, 1, 2),
              read(OLDER, 0, 1),
              read(OLDER, 1, 1),
              read(NEWER, 0, 1),
              read(NEWER, 1, 1));
      assertThat(controller(guest)).isEqualTo(1 - lost);
      assertThat(guest.getChildren("/brokers/topics", false)).contains(OLDER, NEWER);
    }
    assertThat(
            HostFiles.wordsHeld(cluster, List.of(OLDER, NEWER, "controller_epoch", "PLAINTEXT://")))
        .isEmpty();
  }

  private static String read(String topic, int partition, int brokers) {
    return "read " + topic + "/" + partition + " with " + brokers;
  }

  private static int controller(ZooKeeper client) throws Exception {
    String json = new String(client.getData("/controller", false, null), UTF_8);
    return JsonParser.parseString(json).getAsJsonObject().get("brokerid").getAsInt();
  }

  private static List<String> use(String brokers, int replicas, String... topics) throws Exception {
    ProcessBuilder user =
        Jvm.onThirdParty("kafka")
            .run(Jvm.thirdParty("kafka").resolve("KafkaUser.java"), brokers, replicas);
    user.command().addAll(List.of(topics));
    return Child.run(user).succeeded().out().lines().toList();
  }

  private Child startBroker(Cluster cluster, int id) throws Exception {
    Path dir = TestClusters.newFolder("kafka");
    Path client = cluster.client().dir();
    Properties settings = new Properties();
    settings.put("broker.id", Integer.toString(id));
    settings.put("listeners", "PLAINTEXT://" + addresses.get(id));
    settings.put("log.dirs", dir.resolve("logs").toString());
    settings.put("log.cleaner.enable", "false");
    settings.put("offsets.topic.num.partitions", "1");
    settings.put("offsets.topic.replication.factor", "2");
    settings.put("group.initial.rebalance.delay.ms", "0");
    settings.put("zookeeper.session.timeout.ms", "8000");
    settings.put("zookeeper.connection.timeout.ms", "60000");

    settings.put("zookeeper.connect", cluster.connectString() + "/kafka");
    settings.put("zookeeper.set.acl", "true");
    settings.put("zookeeper.clientCnxnSocket", "org.apache.zookeeper.ClientCnxnSocketNetty");
    settings.put("zookeeper.ssl.client.enable", "true");
    settings.put("zookeeper.ssl.keystore.location", client.resolve("key.pem").toString());
    settings.put("zookeeper.ssl.keystore.type", "PEM");
    settings.put("zookeeper.ssl.truststore.location", client.resolve("ca.pem").toString());
    settings.put("zookeeper.ssl.truststore.type", "PEM");

    Path file = dir.resolve("server.properties");
    try (OutputStream out = Files.newOutputStream(file)) {
      settings.store(out, null);
    }
    return Child.start(Jvm.onThirdParty("kafka").run("kafka.Kafka", file));
  }
}
