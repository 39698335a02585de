package org.securekeeper.offline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.zookeeper.CreateMode.CONTAINER;
import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.apache.zookeeper.CreateMode.PERSISTENT_WITH_TTL;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.server.auth.DigestAuthenticationProvider;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.cluster.Nodes;

/** A tree with one of each kind of node, written by a client with one of each kind of request. */
final class SampleTree {
  static final Duration TTL = Duration.ofDays(10_000);

  /** The number that the next sequential child of {@code /queue} gets. */
  static final int NEXT_NUMBER = 4;

  private SampleTree() {}

  /** With the password that the tree's ACLs ask for, and a session that outlasts any test. */
  static ZooKeeper connect(Cluster cluster) throws Exception {
    ZooKeeper client =
        ClientAccess.connect(
            cluster.connectString(), cluster.client().config(), Duration.ofHours(1), event -> {});
    client.addAuthInfo("digest", bytes("billing:open sesame"));
    return client;
  }

  static void writeFirstHalf(ZooKeeper client) throws Exception {
    client.setData("/", bytes("top of the tree"), -1);
    Nodes.create(client, "/app", "settings");
    Nodes.create(client, "/app/db-password", "correct horse");
    Nodes.create(client, "/app/api-key", "battery staple");
    Nodes.create(client, "/app/empty", "");
    client.create("/app/null", null, OPEN_ACL_UNSAFE, PERSISTENT);
    Nodes.create(client, "/app/größe 名前", "grüße");
    Nodes.create(client, "/app/gone", "soon");
    Nodes.create(client, "/app-2", "sorts between /app and its children");
    Nodes.create(client, "/zookeeper/lodger", "a client's node among ZooKeeper's");
    Nodes.create(client, "/queue", "");
    for (int i = 0; i < 3; i++) {
      client.create("/queue/job-", bytes("job " + i), OPEN_ACL_UNSAFE, PERSISTENT_SEQUENTIAL);
    }
    client.create("/locks", bytes("container"), OPEN_ACL_UNSAFE, CONTAINER);
    Nodes.create(client, "/locks/held", "");
    Nodes.create(client, "/zookeeper/quota/app", "");
    Nodes.create(client, "/zookeeper/quota/app/zookeeper_limits", "count=100,bytes=200");
    Nodes.create(client, "/zookeeper/quota/app/zookeeper_stats", "count=0,bytes=0");
  }

  static void writeSecondHalf(ZooKeeper client) throws Exception {
    client.setData("/app/db-password", bytes("second password"), 0);
    client.delete("/app/gone", -1);
    client.delete("/queue/job-0000000001", -1);
    client.multi(
        List.of(
            Op.check("/app", 0),
            Op.create("/queue/job-", bytes("job 3"), OPEN_ACL_UNSAFE, PERSISTENT_SEQUENTIAL),
            Op.setData("/app/api-key", bytes("second key"), -1)));
    List<Op> failing =
        List.of(Op.create("/never", null, OPEN_ACL_UNSAFE, PERSISTENT), Op.check("/app", 99));
    assertThatThrownBy(() -> client.multi(failing))
        .isInstanceOf(KeeperException.BadVersionException.class);
    client.create(
        "/lease", bytes("ttl"), OPEN_ACL_UNSAFE, PERSISTENT_WITH_TTL, new Stat(), TTL.toMillis());
    client.create("/vault", bytes("for billing"), OPEN_ACL_UNSAFE, PERSISTENT);
    Id billing =
        new Id("digest", DigestAuthenticationProvider.generateDigest("billing:open sesame"));
    client.setACL("/vault", Arrays.asList(new ACL(Perms.ALL, billing)), 0);
    List<ACL> mixed =
        Arrays.asList(
            new ACL(Perms.READ | Perms.ADMIN, Ids.ANYONE_ID_UNSAFE),
            new ACL(Perms.WRITE, new Id("ip", "10.1.0.0/16")));
    client.create("/mixed", bytes("two entries"), mixed, PERSISTENT);
    Nodes.create(client, "/last", "the newest write");
  }

  static String enqueue(ZooKeeper client) throws Exception {
    return client.create("/queue/job-", bytes("next"), OPEN_ACL_UNSAFE, PERSISTENT_SEQUENTIAL);
  }

  static String job(int number) {
    return "/queue/job-%010d".formatted(number);
  }

  static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }
}
