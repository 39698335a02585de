package org.securekeeper.policy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.apache.zookeeper.CreateMode.EPHEMERAL;
import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.securekeeper.policy.PolicyCluster.createNodes;

import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.zookeeper.AddWatchMode;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.Watcher.Event.EventType;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.admin.ZooKeeperAdmin;
import org.apache.zookeeper.client.ConnectStringParser;
import org.apache.zookeeper.client.StaticHostProvider;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.data.Stat;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.owner.Authority;
import org.securekeeper.admin.owner.ClientFolder;
import org.securekeeper.evidence.Pem;

/** With ZooKeeper's ACLs off, only the enclave stands between a client and the rest of the tree. */
@Timeout(120)
class AccessTest {
  private static final String SECRET = "/apps/billing-secrets";
  private static final String POLICY =
      PolicyCluster.ADMIN + "  billing: {write: [/apps/billing, /new/home], read: /shared}\n";
  private static final byte[] DATA = {1};

  private static PolicyCluster host;
  private static LocalCluster cluster;
  private static ClientAccess billingFiles;
  private static ZooKeeper admin;
  private static ZooKeeperAdmin billing;

  private final BlockingQueue<String> events = new LinkedBlockingQueue<>();
  private final Watcher recorder =
      event -> {
        if (event.getType() != EventType.None) {
          events.add(event.getPath());
        }
      };

  @BeforeAll
  static void start() throws Exception {
    host = PolicyCluster.start("policy-access");
    cluster = host.cluster();
    billingFiles = cluster.newClient("billing");
    admin = cluster.connect();
    createNodes(
        admin, "/apps", "/apps/billing", SECRET, SECRET + "/key", "/shared", "/lent", "/other");
    billing = connect(billingFiles);
    assertThat(billing.getData(SECRET, false, null)).asString(UTF_8).isEqualTo(SECRET);
    host.apply(POLICY);
  }

  @AfterAll
  static void stop() throws Exception {
    billing.close();
    admin.close();
    host.close();
  }

  @Test
  void theHostReallyChecksNoAcl() throws Exception {
    List<ACL> locked = Arrays.asList(new ACL(ZooDefs.Perms.ALL, new Id("ip", "192.0.2.1")));
    admin.create("/shared/locked", DATA, locked, PERSISTENT);
    assertThat(billing.getData("/shared/locked", false, null)).isEqualTo(DATA);
  }

  @Test
  void everyCallOutsideTheGrantsIsDeniedWhetherOrNotTheNodeExists() {
    for (String path : List.of(SECRET, SECRET + "/key", "/apps/bill", "/missing")) {
      assertDenied(() -> billing.getData(path, false, null));
      assertDenied(() -> billing.exists(path, recorder));
      assertDenied(() -> billing.getChildren(path, false));
      assertDenied(() -> billing.getChildren(path, false, new Stat()));
      assertDenied(() -> billing.getACL(path, new Stat()));
      assertDenied(() -> billing.getAllChildrenNumber(path));
      assertDenied(() -> billing.sync(path));
      assertDenied(() -> billing.addWatch(path, recorder, AddWatchMode.PERSISTENT_RECURSIVE));
      assertDenied(() -> billing.multi(List.of(Op.check(path, -1))));
      assertWritesDenied(path);
    }
    assertDenied(() -> billing.reconfigure(null, "1", null, -1, null));
  }

  @Test
  void aReadGrantDoesNotWrite() throws Exception {
    assertThat(billing.getData("/shared", false, null)).asString(UTF_8).isEqualTo("/shared");
    assertWritesDenied("/shared");
  }

  @Test
  void anAncestorShowsOnlyTheWayToTheGrants() throws Exception {
    Stat stat = new Stat();
    assertThat(billing.getChildren("/apps", false, stat)).containsExactly("billing");
    assertThat(stat.getNumChildren()).isEqualTo(1);
    assertThat(billing.getChildren("/", false)).contains("apps", "shared").doesNotContain("other");
    assertThat(billing.exists("/apps", false).getDataLength()).isZero();
    assertDenied(() -> billing.getData("/apps", false, null));
    assertDenied(() -> billing.getAllChildrenNumber("/apps"));
    assertDenied(
        () -> billing.create("/apps/billing", DATA, OPEN_ACL_UNSAFE, PERSISTENT_SEQUENTIAL));

    assertThrows(KeeperException.NodeExistsException.class, () -> createNodes(billing, "/apps"));
    assertDenied(() -> createNodes(billing, "/new"));
    List<ACL> own = List.of(new ACL(ZooDefs.Perms.ALL, new Id("x509", "CN=billing")));
    billing.create("/new", new byte[0], new ArrayList<>(own), CreateMode.CONTAINER);
    assertThat(billing.getACL("/new", stat)).isEqualTo(OPEN_ACL_UNSAFE);
    assertThat(admin.getData("/new", false, null)).isEmpty();
    assertDenied(() -> billing.setACL("/new", new ArrayList<>(own), -1));
    assertDenied(() -> billing.delete("/new", -1));
    createNodes(billing, "/new/home", "/new/home/deep");
  }

  @Test
  void denialsKeepTheirPlaceInLineAndReachTheHostAsPings() throws Exception {
    BlockingQueue<Code> results = new LinkedBlockingQueue<>();
    for (int i = 0; i < 200; i++) {
      billing.getData(
          i % 3 == 0 ? SECRET : "/shared",
          false,
          (code, path, context, data, stat) -> results.add(Code.get(code)),
          null);
    }
    for (int i = 0; i < 200; i++) {
      assertThat(results.poll(30, SECONDS)).isEqualTo(i % 3 == 0 ? Code.NOAUTH : Code.OK);
    }
    billing.getData("/shared", false, null);
    assertThat(hostsViewOfBilling()).contains("lop=GETD");
    assertDenied(() -> billing.getData(SECRET, false, null));
    assertThat(hostsViewOfBilling()).contains("lop=PING");
  }

  @Test
  void aRecursiveWatchFromAboveHearsOnlyOfTheGrants() throws Exception {
    try (ZooKeeper watching = connect(billingFiles)) {
      watching.addWatch("/", recorder, AddWatchMode.PERSISTENT_RECURSIVE);
      createNodes(admin, SECRET + "/fresh", "/apps/billing/fresh");
      assertThat(events.poll(30, SECONDS)).isEqualTo("/apps/billing/fresh");
    }
  }

  @Test
  void aMultiFailsWholeAndAMultiReadPartByPart() throws Exception {
    Op allowed = Op.create("/apps/billing/half", DATA, OPEN_ACL_UNSAFE, PERSISTENT);
    assertDenied(() -> billing.multi(List.of(allowed, Op.setData(SECRET, DATA, -1))));
    assertThat(admin.exists("/apps/billing/half", false)).isNull();

    List<OpResult> read =
        billing.multi(
            List.of(
                Op.getData(SECRET),
                Op.getData("/shared"),
                Op.getChildren("/apps"),
                Op.getChildren(SECRET)));
    OpResult denied = new OpResult.ErrorResult(Code.NOAUTH.intValue());
    assertThat(List.of(read.get(0), read.get(3))).containsOnly(denied);
    assertThat(((OpResult.GetDataResult) read.get(1)).getData())
        .asString(UTF_8)
        .isEqualTo("/shared");
    assertThat(((OpResult.GetChildrenResult) read.get(2)).getChildren()).containsExactly("billing");
  }

  @Test
  void quotaPathsAreAsSecretAsWhatTheyReferTo() throws Exception {
    String quota = "/zookeeper/quota";
    createNodes(admin, quota + "/apps", quota + SECRET, quota + "/apps/billing", quota + "/other");
    assertThat(billing.getChildren(quota, false)).containsExactly("apps");
    assertThat(billing.getChildren(quota + "/apps", false)).containsExactly("billing");
    assertDenied(() -> billing.exists(quota + SECRET, false));
    assertThat(billing.getData(quota + "/apps/billing", false, null)).isNotEmpty();
    assertDenied(() -> createNodes(billing, quota + "/apps/billing/zookeeper_limits"));
  }

  @Test
  void aRightThatIsTakenAwayEndsOnOpenConnectionsAndStaysGoneAfterAReconnect() throws Exception {
    host.apply(POLICY.replace("/new/home", "/new/home, /lent"));
    try (ZooKeeper zk = connect(billingFiles)) {
      for (String path : List.of("/lent/live", "/lent/restored", "/apps/billing/mine")) {
        zk.create(path, DATA, OPEN_ACL_UNSAFE, EPHEMERAL);
        zk.addWatch(path, recorder, AddWatchMode.PERSISTENT);
      }
      zk.getData("/lent/restored", recorder, null);
      assertThat(zk.getEphemerals()).hasSize(3);

      host.apply(POLICY);
      assertDenied(() -> zk.getData("/lent/live", false, null));
      assertThat(zk.getEphemerals()).containsExactly("/apps/billing/mine");
      admin.setData("/lent/live", DATA, -1);
      admin.setData("/apps/billing/mine", DATA, -1);
      assertThat(events.poll(30, SECONDS)).isEqualTo("/apps/billing/mine");

      BlockingQueue<KeeperState> states = new LinkedBlockingQueue<>();
      zk.register(event -> states.add(event.getState()));
      zk.getTestable().closeSocket();
      assertThat(List.of(states.take(), states.take())).endsWith(KeeperState.SyncConnected);
      zk.sync("/");
      admin.setData("/lent/restored", DATA, -1);
      admin.setData("/apps/billing/mine", DATA, -1);
      assertThat(events.poll(30, SECONDS)).isEqualTo("/apps/billing/mine");
    }
  }

  @Test
  void aSessionCannotBeTakenOverByAnotherPrincipal() throws Exception {
    try (ZooKeeper victim = cluster.connect()) {
      assertThat(resume(victim, billingFiles)).isEqualTo(KeeperState.Expired);
    }
    try (ZooKeeper own = connect(billingFiles)) {
      assertThat(resume(own, billingFiles)).isEqualTo(KeeperState.SyncConnected);
    }
  }

  @Test
  void theSameSubjectUnderAnotherCaIsAnotherClient() throws Exception {
    Authority outside = Authority.create("Outside CA");
    Path ca =
        Files.writeString(cluster.dir().resolve("outside.pem"), Pem.encode(outside.certificate()));
    host.owner("trust", "add-ca", "--name", "outside", ca).succeeded();
    host.apply(POLICY + "  twin: {ca: outside.pem, subject: CN=billing, read: /other}\n");
    KeyPair keys = Authority.newKeyPair();
    Path files = cluster.dir().resolve("twin");
    ClientFolder.write(
        files,
        Pem.certificates(billingFiles.dir().resolve("ca.pem")).get(0),
        outside.issueClient("billing", keys.getPublic(), Instant.now().plus(Duration.ofDays(1))),
        keys.getPrivate());
    try (ZooKeeper twin = connect(new ClientAccess(files))) {
      assertThat(twin.getData("/other", false, null)).isNotEmpty();
      assertDenied(() -> twin.getData("/apps/billing", false, null));
      assertDenied(() -> billing.getData("/other", false, null));
    }
  }

  private static KeeperState resume(ZooKeeper session, ClientAccess as) throws Exception {
    BlockingQueue<KeeperState> states = new LinkedBlockingQueue<>();
    ZooKeeper thief =
        new ZooKeeper(
            cluster.connectString(),
            30_000,
            event -> states.add(event.getState()),
            session.getSessionId(),
            session.getSessionPasswd(),
            false,
            new StaticHostProvider(
                new ConnectStringParser(cluster.connectString()).getServerAddresses()),
            as.config());
    try (thief) {
      return states.take();
    }
  }

  private static String hostsViewOfBilling() throws Exception {
    String session = "sid=0x" + Long.toHexString(billing.getSessionId()) + ",";
    return cluster
        .replica(1)
        .ask("cons")
        .lines()
        .filter(line -> line.contains(session))
        .findFirst()
        .orElseThrow();
  }

  private static ZooKeeperAdmin connect(ClientAccess files) throws Exception {
    return files.connect(cluster.connectString());
  }

  private static void assertWritesDenied(String path) {
    assertDenied(() -> billing.setData(path, DATA, -1));
    assertDenied(() -> billing.setACL(path, OPEN_ACL_UNSAFE, -1));
    assertDenied(() -> billing.delete(path, -1));
    assertDenied(() -> createNodes(billing, path));
    assertDenied(() -> billing.create(path + "/s-", DATA, OPEN_ACL_UNSAFE, PERSISTENT_SEQUENTIAL));
  }

  private static void assertDenied(Executable call) {
    assertThrows(KeeperException.NoAuthException.class, call);
  }
}
