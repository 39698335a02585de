package org.securekeeper.owner;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Mntr;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.TestClusters;

/** The owner's commands on a local cluster of one replica. */
class RunningClusterTest {
  private static LocalCluster cluster;
  private static Replica replica;
  private static Owner owner;

  @TempDir Path dir;

  @BeforeAll
  static void start() throws Exception {
    cluster = LocalCluster.open(TestClusters.options("owner"));
    replica = cluster.replica(1);
    owner = new Owner(cluster.ownerDir());
    Path password = Files.writeString(cluster.dir().resolve("password"), "open sesame\r\n");
    String digest = owner.run("super-digest --password-file", password).succeeded().out();
    Files.writeString(
        replica.config(),
        Files.readString(replica.config())
            + "\nDigestAuthenticationProvider.superDigest="
            + digest);
    cluster.startAll();
  }

  @AfterAll
  static void stop() throws IOException {
    cluster.close();
  }

  @Test
  void theSuperUserPassesAcls() throws Exception {
    try (ZooKeeper client = cluster.connect()) {
      List<ACL> nobody = new ArrayList<>(List.of(new ACL(Perms.ALL, new Id("ip", "192.0.2.1"))));
      client.create("/locked", "secret".getBytes(UTF_8), nobody, CreateMode.PERSISTENT);
      client.addAuthInfo("digest", "super:wrong".getBytes(UTF_8));
      assertThatThrownBy(() -> Nodes.read(client, "/locked"))
          .isInstanceOf(KeeperException.NoAuthException.class);
      client.addAuthInfo("digest", "super:open sesame".getBytes(UTF_8));
      assertThat(Nodes.read(client, "/locked")).isEqualTo("secret");
    }
  }

  @Test
  void aNameIsTextAndCanBeIssuedAgainAfterItIsRevoked() throws Exception {
    String name = "#Zoë, O=\"x\" \\ 50%";
    ClientAccess stolen = issue(name, "it's a \\ \"folder\" = #1");
    ClientAccess second = issue(name, "second");
    try (ZooKeeper client = stolen.connect(cluster.connectString())) {
      assertThat(client.whoAmI())
          .anyMatch(id -> id.getUser().equals("CN=\\#Zoë\\, O\\=\\\"x\\\" \\\\ 50%"));
    }
    owner.run("client revoke --name", name).succeeded();
    ClientAccess renewed = issue(name, "renewed");
    assertThat(letIn(stolen, second, renewed)).containsExactly(false, false, true);
    assertThat(owner.run("client list").out().lines().filter(line -> line.startsWith(name)))
        .map(line -> line.contains(" revoked "))
        .containsExactly(true, true, false);
  }

  @Test
  void aClientReachesAReplicaThatIsKnownByItsAddressAlone() throws Exception {
    String name = owner.state().roster().names().get(0);
    Path enrolment = dir.resolve("enrolment");
    owner.run("replica add --host 127.0.0.1 --name", name, "--out", enrolment).succeeded();
    try {
      ClientAccess client = issue("numeric", "numeric");
      awaitNewestBundle();
      try (ZooKeeper session = client.connect(replica.address())) {
        assertThat(session.exists("/", false)).isNotNull();
      }
    } finally {
      owner
          .run("replica add --host localhost,127.0.0.1 --name", name, "--out", enrolment)
          .succeeded();
      awaitNewestBundle();
    }
  }

  @Test
  void theStoreWorksAsKeyStoreAndTrustStore() throws Exception {
    Path password = Files.writeString(dir.resolve("password"), "change it\n");
    for (String chosen : List.of("", "change it")) {
      String folder = "store" + chosen.length();
      ClientAccess client =
          chosen.isEmpty()
              ? issue("p12", folder)
              : issue("p12", folder, "--store-password-file", password);
      ZKClientConfig config = client.config();
      for (String store : List.of("zookeeper.ssl.keyStore.", "zookeeper.ssl.trustStore.")) {
        config.setProperty(store + "location", client.dir().resolve("client.p12").toString());
        config.setProperty(store + "type", "PKCS12");
        config.setProperty(store + "password", chosen);
      }
      try (ZooKeeper session =
          ClientAccess.connect(
              cluster.connectString(), config, Duration.ofSeconds(30), event -> {})) {
        assertThat(session.whoAmI()).anyMatch(id -> id.getUser().equals("CN=p12"));
      }
    }
  }

  @Test
  void certifiesARequestsKeyUnderTheOwnersChoiceOfName() throws Exception {
    Openssl openssl = new Openssl(dir);
    ClientAccess client = issue("modest", "csr", "--csr", openssl.request("admin", "rsa:2048"));
    assertThat(client.dir().resolve("key.pem")).doesNotExist();
    Files.writeString(
        client.dir().resolve("key.pem"),
        Files.readString(dir.resolve("admin.key"))
            + Files.readString(client.dir().resolve("cert.pem")));
    try (ZooKeeper session = client.connect(cluster.connectString())) {
      assertThat(session.whoAmI()).anyMatch(id -> id.getUser().equals("CN=modest"));
    }
  }

  @Test
  void anOutsideCasClientsAreAcceptedAndRevokedWhicheverChainTheyShow() throws Exception {
    Openssl openssl = new Openssl(dir);
    String root = Files.readString(openssl.root("root", "rsa:2048"));
    String middle = Files.readString(openssl.intermediate("middle", "root"));
    Path annsCertificate = openssl.leaf("ann", "middle");
    openssl.leaf("bob", "middle");
    openssl.leaf("cay", "root");
    ClientAccess ann = outsider("ann", "");
    ClientAccess bob = outsider("bob", "");
    ClientAccess bobWithChain = outsider("bob", middle);
    ClientAccess cay = outsider("cay", "");
    assertThat(letIn(ann, cay)).containsOnly(false);

    Path bundle = dir.resolve("bundle.pem");
    Files.writeString(
        bundle, ("\uFEFFOur root\n" + root + "\nIssuing CA:\n" + middle).replace("\n", "\r\n"));
    owner.run("trust add-ca --name corp", bundle).succeeded();
    awaitNewestBundle();
    assertThat(letIn(ann, bob, bobWithChain, cay)).containsOnly(true);

    owner.run("client revoke --ca corp --certificate", annsCertificate).succeeded();
    owner.run("client revoke --ca corp --subject", "cn=bob, o=Example").succeeded();
    assertThat(letIn(ann, bob, bobWithChain, cay)).containsExactly(false, false, false, true);

    int epoch = owner.state().keyset().writeEpoch();
    owner.run("trust remove-ca --name corp").succeeded();
    assertThat(letIn(cay, cluster.client())).containsExactly(false, true);
    assertThat(owner.state().keyset().writeEpoch()).isEqualTo(epoch + 1);
  }

  @Test
  void anOutsideCasRevocationListIsTakenOnlyFromThatCa() throws Exception {
    Openssl openssl = new Openssl(dir);
    owner.run("trust add-ca --name listed", openssl.root("top", "rsa:2048")).succeeded();
    owner.run("trust add-ca --name listed", openssl.intermediate("branch", "top")).succeeded();
    openssl.root("stranger", "rsa:2048");
    openssl.leaf("dan", "branch");
    openssl.leaf("eve", "branch");
    String command = "trust import-crl --name listed";

    assertThat(owner.run(command, openssl.revocationList("stranger")).failed().err())
        .contains("did not sign");
    assertThat(owner.run(command, dir.resolve("top.pem")).failed().err()).contains("no X509 CRL");

    Path list = openssl.revocationList("branch", "dan");
    String pem = Files.readString(list);
    Files.writeString(list, ("\uFEFFThis week's list\n" + pem).replace("\n", "\r\n"));
    assertThat(owner.run(command, list).succeeded().out()).contains("newly revoked: 1.");
    assertThat(letIn(outsider("dan", ""), outsider("eve", ""))).containsExactly(false, true);

    long serial = owner.state().serial();
    Files.write(list, Base64.getMimeDecoder().decode(pem.replaceAll("-----.*-----", "")));
    assertThat(owner.run(command, list).succeeded().out()).contains("newly revoked: 0.");
    assertThat(owner.state().serial()).isEqualTo(serial);
  }

  /** Each CA numbers its certificates from 0x1000, as OpenSSL's tutorials have it. */
  @Test
  void revocationListsShutOutTheSameClientsAsOpenssl() throws Exception {
    Openssl openssl = new Openssl(dir);
    openssl.root("apex", Openssl.P256);
    String family =
        """
        lost apex 0x1000 CA, sound apex 0x1001 CA, unlisted apex 0x1002 CA, below lost 0x1005 CA,
        a lost 0x1003, b below 0x1004, c unlisted 0x1003, d sound 0x1000, e sound 0x1003, f apex 0x1003
        """;
    Map<String, String> chains = new TreeMap<>(Map.of("apex", ""));
    for (String member : family.strip().split(",\\s", -1)) {
      String[] it = member.split(" ", -1);
      String use = it.length > 3 ? Openssl.CA : "extendedKeyUsage=clientAuth";
      Path made = openssl.issue(it[0], Openssl.P256, it[1], "-set_serial " + it[2], use);
      chains.put(it[0], Files.readString(made) + chains.get(it[1]));
    }
    for (String ca : List.of("apex", "lost", "sound", "below")) {
      owner.run("trust add-ca --name numbered", dir.resolve(ca + ".pem")).succeeded();
    }
    awaitNewestBundle();
    Map<String, ClientAccess> clients = new TreeMap<>();
    for (String name : List.of("a", "b", "c", "d", "e", "f")) {
      clients.put(
          name, outsider(name, chains.get(name).split("(?<=END CERTIFICATE-----\\n)", 2)[1]));
    }
    assertThat(letIn(clients.values().toArray(ClientAccess[]::new))).containsOnly(true);

    String lists =
        Files.readString(openssl.revocationList("apex", "lost", "unlisted"))
            + Files.readString(openssl.revocationList("sound", "e"))
            + Files.readString(openssl.revocationList("lost"))
            + Files.readString(openssl.revocationList("below"));
    owner
        .run("trust import-crl --name numbered", Files.writeString(dir.resolve("all"), lists))
        .succeeded();
    lists += Files.readString(openssl.revocationList("unlisted"));

    List<Boolean> verdicts = new ArrayList<>();
    for (String name : clients.keySet()) {
      verdicts.add(openssl.verifies(chains.get(name), "apex", lists));
    }
    assertThat(letIn(clients.values().toArray(ClientAccess[]::new)))
        .isEqualTo(verdicts)
        .containsExactly(false, false, false, true, false, true);

    owner.run("client revoke --ca numbered --certificate", dir.resolve("sound.pem")).succeeded();
    assertThat(letIn(clients.get("d"), clients.get("f"))).containsExactly(false, true);
  }

  @Test
  void aReplicaWhoseCertificateEndedSaysSoAndRenewsWithoutARestart() throws Exception {
    owner.run("trust set --certificate-lifetime 5s").succeeded();
    try {
      awaitNewestBundle();
      cluster.stopAttestationService();
      Owner.await().until(() -> !replica.serves());
      assertThat(replica.ask("srvr"))
          .contains("certificate", "cannot reach the attestation service");
      assertThat(letIn(cluster.client())).containsExactly(false);
    } finally {
      owner.run("trust set --certificate-lifetime 7d").succeeded();
      cluster.startAttestationService();
    }
    replica.awaitServing();
    assertThat(letIn(cluster.client())).containsExactly(true);
  }

  @Test
  void aDiskThatCannotTakeTheSealedFileLosesNothing() throws Exception {
    // A ledger logs records of its own, and a log that cannot be written stops the server.
    try (LocalCluster quiet = LocalCluster.start(TestClusters.options("sealing").ledger(false))) {
      rotateOnAFullDisk(new Owner(quiet.ownerDir()), quiet.replica(1));
    }
  }

  private static void rotateOnAFullDisk(Owner owner, Replica replica) throws Exception {
    Path sealed = BareReplica.sealedFile(replica.stateDir());
    String name = owner.state().roster().names().get(0);
    byte[] old;
    // The limit cuts a write short, as a full disk does. ZooKeeper has nothing to write meanwhile.
    Child.run("prlimit", "--pid", replica.pid(), "--fsize=512:").succeeded();
    try {
      old = Files.readAllBytes(sealed);
      owner.run("keys rotate").succeeded();
      assertThat(owner.run("status").out())
          .contains(name + ": cannot save the sealed file " + sealed);
      assertThat(sealed).hasBinaryContent(old);
      assertThat(replica.askInTls("srvr")).contains("Mode: ");
    } finally {
      Child.run("prlimit", "--pid", replica.pid(), "--fsize=unlimited:").succeeded();
    }
    Owner.await().until(() -> owner.status(name).get("problem").isJsonNull());
    assertThat(Files.readAllBytes(sealed)).isNotEqualTo(old);
    assertThat(replica.stateDir()).isDirectoryNotContaining("glob:**.unfinished");
  }

  private ClientAccess issue(String name, String folder, Object... options) {
    List<Object> words = new ArrayList<>(List.of(name, "--out", dir.resolve(folder)));
    words.addAll(List.of(options));
    owner.run("client issue --name", words.toArray()).succeeded();
    return new ClientAccess(dir.resolve(folder));
  }

  /** A client folder for a key and a certificate that the owner never saw. */
  private ClientAccess outsider(String name, String chain) throws IOException {
    Path folder = Files.createTempDirectory(dir, name);
    Path key = folder.resolve("key.pem");
    Files.writeString(
        key,
        Files.readString(dir.resolve(name + ".key"))
            + Files.readString(dir.resolve(name + ".pem"))
            + chain);
    Files.writeString(
        folder.resolve("zk-client.cfg"),
        Files.readString(cluster.client().dir().resolve("zk-client.cfg"))
            + "zookeeper.ssl.keyStore.location="
            + key);
    return new ClientAccess(folder);
  }

  private static List<Boolean> letIn(ClientAccess... clients) throws IOException {
    List<Boolean> answers = new ArrayList<>();
    for (ClientAccess client : clients) {
      answers.add(Sessions.possible(client, replica.port()));
    }
    return answers;
  }

  private static void awaitNewestBundle() throws IOException {
    long serial = owner.state().serial();
    Owner.await()
        .atMost(Duration.ofSeconds(10))
        .until(() -> Mntr.read(replica, "securekeeper_bundle_serial") == serial);
  }
}
