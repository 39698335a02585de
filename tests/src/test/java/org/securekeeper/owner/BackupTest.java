package org.securekeeper.owner;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZKUtil;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.server.EphemeralType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.backup.Backup;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.offline.BackupFile;
import org.securekeeper.admin.offline.OwnerKeys;
import org.securekeeper.admin.owner.OwnerClient;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.MarkerSearch;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.cluster.Wiretap;

class BackupTest {
  private static final int LIMIT = 20_000;
  private static LocalCluster cluster;
  private static Owner owner;

  @TempDir Path dir;

  @BeforeAll
  static void start() throws Exception {
    cluster =
        LocalCluster.start(
            TestClusters.options("backup")
                .set("enforceQuota", "true")
                .jvmFlags("-Djute.maxbuffer=" + LIMIT));
    owner = new Owner(cluster.ownerDir(), "--servers", cluster.connectString());
    Path policy =
        Files.writeString(
            cluster.dir().resolve("p.yaml"), "clients: {dev: {write: /}}\npad: {/padded: 5000}");
    new Owner(owner.dir).run("policy apply", policy).succeeded();
  }

  @AfterAll
  static void stop() throws IOException {
    cluster.close();
  }

  @Test
  void putsASubtreeBackWithItsAclsAndNumbersAndNothingElse() throws Exception {
    try (ZooKeeper client = cluster.connect()) {
      client.addAuthInfo("digest", "ann:sesame".getBytes(UTF_8));
      Nodes.create(client, "/app", "above");
      Nodes.create(client, "/app/q", "");
      Nodes.create(client, "/app/queer", "beside");
      client.create(
          "/app/q/marked-name", "marked-value".getBytes(UTF_8), Ids.CREATOR_ALL_ACL, PERSISTENT);
      client.create("/app/q/null", null, Ids.OPEN_ACL_UNSAFE, PERSISTENT);
      Nodes.create(client, "/app/q/ephemeral", "", CreateMode.EPHEMERAL);
      String last = "";
      for (int i = 0; i < 150; i++) {
        last = Nodes.create(client, "/app/q/n-", "v" + i, PERSISTENT_SEQUENTIAL);
      }
      client.delete("/app/q/n-0000000003", -1);
      List<ACL> acl = client.getACL("/app/q/marked-name", null);
      Path file = backUp();
      assertThat(
              new MarkerSearch()
                  .add("name", "marked-name".getBytes(UTF_8))
                  .add("value", "marked-value".getBytes(UTF_8))
                  .in(file))
          .isEmpty();
      ZKUtil.deleteRecursive(client, "/app");

      assertThat(restore(file, "/app/q").succeeded().out()).contains("create /app\n", "--yes");
      assertThat(client.exists("/app", false)).isNull();
      restore(file, "/app/q/", "--yes").succeeded();

      assertThat(client.getChildren("/app", false)).containsExactly("q");
      assertThat(client.getChildren("/app/q", false)).hasSize(151).doesNotContain("ephemeral");
      assertThat(client.getACL("/app/q/marked-name", null)).isEqualTo(acl);
      assertThat(client.getData("/app/q/null", false, null)).isNull();
      assertThat(Nodes.read(client, last)).isEqualTo("v149");
      String next = Nodes.create(client, "/app/q/n-", "", PERSISTENT_SEQUENTIAL);
      assertThat(next).isGreaterThan(last);

      Nodes.write(client, "/app", "changed above");
      Nodes.write(client, last, "changed");
      client.setACL("/app/q/marked-name", Ids.READ_ACL_UNSAFE, -1);
      assertThat(restore(file, "/app/q", "--yes").succeeded().out().lines())
          .filteredOn(line -> line.contains(" /"))
          .containsExactlyInAnyOrder("set    " + last, "setACL /app/q/marked-name");
      assertThat(restore(file, "/app/q").succeeded().out()).contains("already");
      assertThat(client.exists(next, false)).isNotNull();
    }
  }

  @Test
  void noCounterGoesBackAndModesStay() throws Exception {
    try (ZooKeeper client = cluster.connect()) {
      Nodes.create(client, "/kinds", "");
      Nodes.create(client, "/kinds/ids", "");
      for (int i = 0; i < 20; i++) {
        client.delete(Nodes.create(client, "/kinds/ids/n-", "", PERSISTENT_SEQUENTIAL), 0);
      }
      Nodes.create(client, "/kinds/container", "", CreateMode.CONTAINER);
      Nodes.create(client, "/kinds/container/child", "");
      client.create(
          "/kinds/ttl", null, Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT_WITH_TTL, null, 9_999_999);
      Path file = backUp();
      ZKUtil.deleteRecursive(client, "/kinds");

      restore(file, "/kinds", "--yes").succeeded();

      assertThat(Nodes.create(client, "/kinds/ids/n-", "", PERSISTENT_SEQUENTIAL))
          .isEqualTo("/kinds/ids/n-0000000020");
      Files.delete(file);
      assertThat(marks(backUp()))
          .containsEntry("/kinds/container", EphemeralType.CONTAINER_EPHEMERAL_OWNER)
          .containsEntry("/kinds/ttl", EphemeralType.TTL.toEphemeralOwner(9_999_999));
    }
  }

  @Test
  void aHugeCounterIsRaisedUnderAFullQuotaAndOnlyByTheOwner() throws Exception {
    int huge = 2_000_000_000;
    List<Op> raise =
        List.of(
            Op.check("/full", -1 - huge),
            Op.create("/full/x", null, Ids.OPEN_ACL_UNSAFE, PERSISTENT),
            Op.delete("/full/x", -1));
    try (ZooKeeper client = cluster.connect()) {
      Nodes.create(client, "/full", "");
      assertThatThrownBy(() -> client.multi(raise))
          .isInstanceOf(KeeperException.BadVersionException.class);
      try (ZooKeeper asOwner = connectAsOwner()) {
        asOwner.multi(raise);
      }
      for (String name : List.of("a", "b")) {
        Nodes.create(client, "/full/" + name, "");
      }
      Nodes.create(client, "/free", "");
      Path file = backUp();
      ZKUtil.deleteRecursive(client, "/full");
      client.delete("/free", 0);
      Nodes.create(client, "/full", "");
      Nodes.create(client, "/zookeeper/quota/full", "");
      Nodes.create(
          client, "/zookeeper/quota/full/zookeeper_limits", "count=-1,bytes=-1=;countHardLimit=1");
      Nodes.create(client, "/zookeeper/quota/full/zookeeper_stats", "count=0,bytes=0");

      assertThat(restore(file, "/", "--yes").failed().out())
          .contains("count  /full\n", "failed /full/a: a quota", "failed /full/b", "FAILED: 2 ");

      assertThat(client.exists("/free", false)).isNotNull();
      ZKUtil.deleteRecursive(client, "/zookeeper/quota/full");
      assertThat(Nodes.create(client, "/full/n-", "", PERSISTENT_SEQUENTIAL))
          .isEqualTo("/full/n-" + (huge + 2));
      assertThat(cluster.replica(1).ask("mntr"))
          .contains("zk_securekeeper_ledger_lies\t0", "zk_digest_mismatches_count\t0");
    }
  }

  @Test
  void aValueJustUnderTheSizeLimitComesBackWithAllBehindIt() throws Exception {
    // A setData has its header, its path, the value's length and a version besides.
    byte[] largest = new byte[LIMIT - 8 - (4 + "/large".length()) - 4 - 4];
    try (ZooKeeper client = cluster.connect()) {
      Nodes.create(client, "/large", "");
      Nodes.create(client, "/large/child", "behind");
      client.setData("/large", largest, 0);
      Path file = backUp();
      ZKUtil.deleteRecursive(client, "/large");

      restore(file, "/large", "--yes").succeeded();

      assertThat(client.getData("/large", false, null)).isEqualTo(largest);
      assertThat(Nodes.read(client, "/large/child")).isEqualTo("behind");
    }
  }

  @Test
  void aRestoreShowsTheHostOnlyPaddedSizes() throws Exception {
    byte[] large = new byte[4_900];
    try (ZooKeeper client = cluster.connect()) {
      Nodes.create(client, "/padded", "");
      Nodes.create(client, "/padded/a", "x");
      client.create("/padded/b", large, Ids.OPEN_ACL_UNSAFE, PERSISTENT);
      Path file = backUp();
      client.delete("/padded/a", -1);
      client.delete("/padded/b", -1);
      long create = sentToRestore(file, "/padded/a") - sentToRestore(file, "/padded/b");
      Nodes.write(client, "/padded/a", "changed");
      Nodes.write(client, "/padded/b", "changed");
      long set = sentToRestore(file, "/padded/a") - sentToRestore(file, "/padded/b");

      // Handshakes and pings differ by some bytes.
      assertThat(List.of(create, set)).allMatch(difference -> Math.abs(difference) < 1_000);
      assertThat(Nodes.read(client, "/padded/a")).isEqualTo("x");
      assertThat(client.getData("/padded/b", false, null)).isEqualTo(large);
    }
  }

  private static long sentToRestore(Path file, String path) throws IOException {
    try (Wiretap wire = new Wiretap(cluster.replica(1).port())) {
      new Owner(owner.dir, "--servers", wire.address())
          .run("restore --yes --from", file, "--path", path)
          .succeeded();
      return wire.sent();
    }
  }

  @Test
  void everyAlteredOrMissingByteIsFound() throws Exception {
    Path file = backUp();
    byte[] good = Files.readAllBytes(file);
    OwnerState state = owner.state();
    for (int i = 0; i < good.length; i += i < 64 || i > good.length - 200 ? 1 : 97) {
      byte[] altered = good.clone();
      altered[i] ^= 1;
      for (byte[] bad :
          List.of(altered, Arrays.copyOf(good, i), Arrays.copyOf(good, good.length + 1))) {
        Files.write(file, bad);
        assertThatThrownBy(() -> Backup.check(state, file)).isInstanceOf(CommandException.class);
      }
    }
    assertThat(restore(file, "/", "--yes").failed().err()).contains("altered or cut short");
    assertThat(new Owner(owner.dir).run("verify --from", file).failed().err())
        .contains("altered or cut short");
    Files.write(file, good);
    assertThat(restore(file, "/nothing").failed().err()).contains("has no node '/nothing'");
    assertThat(owner.run("backup --out", file).failed().err()).contains("never overwritten");
  }

  @Test
  void anOutsideCaCannotCertifyTheOwner() throws Exception {
    Openssl openssl = new Openssl(dir);
    Owner plain = new Owner(owner.dir);
    plain.run("trust add-ca --name corp", openssl.root("corp", "rsa:2048")).succeeded();
    plain.run("keys rotate").succeeded();
    String request =
        "openssl req -x509 -nodes -newkey rsa:2048 -keyout key -out cert -subj '/OU=SecureKeeper owner'"
            + " -CA corp.pem -CAkey corp.key -addext basicConstraints=CA:FALSE && cat key cert > both";
    Child.run(new ProcessBuilder("sh", "-c", request).directory(dir.toFile())).succeeded();
    Files.writeString(
        dir.resolve("zk-client.cfg"),
        Files.readString(cluster.client().configFile())
            + "zookeeper.ssl.keyStore.location="
            + dir.resolve("both"));
    try (ZooKeeper pretender = new ClientAccess(dir).connect(cluster.connectString())) {
      assertThat(pretender.whoAmI()).anyMatch(id -> id.getUser().equals("OU=SecureKeeper owner"));
      assertThatThrownBy(() -> Nodes.create(pretender, "/mine", ""))
          .isInstanceOf(KeeperException.NoAuthException.class);
    }
  }

  /** Each node's {@code ephemeralOwner} as it is stored, which no client sees for these kinds. */
  private static Map<String, Long> marks(Path file) throws IOException {
    Map<String, Long> marks = new HashMap<>();
    try (BackupFile backup = BackupFile.open(owner.state(), file);
        OwnerKeys keys = new OwnerKeys(owner.state())) {
      var opener = keys.opener(backup);
      backup.forEach(node -> marks.put(opener.apply(node).path(), node.stat().getEphemeralOwner()));
    }
    return marks;
  }

  private ZooKeeper connectAsOwner() throws Exception {
    Path store =
        Files.write(
            dir.resolve("owner.p12"), OwnerClient.newStore(owner.state(), "secret".toCharArray()));
    ZKClientConfig config = cluster.client().config();
    config.setProperty("zookeeper.ssl.keyStore.location", store.toString());
    config.setProperty("zookeeper.ssl.keyStore.type", "PKCS12");
    config.setProperty("zookeeper.ssl.keyStore.password", "secret");
    return ClientAccess.connect(
        cluster.connectString(), config, Duration.ofSeconds(30), event -> {});
  }

  private Path backUp() {
    Path file = dir.resolve("backup");
    assertThat(owner.run("backup --out", file).succeeded().out()).contains("is whole");
    return file;
  }

  private static Outcome restore(Path file, String path, String... more) {
    return owner.run(("restore " + String.join(" ", more)).strip(), "--from", file, "--path", path);
  }
}
