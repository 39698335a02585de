package org.securekeeper.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.security.auth.module.UnixSystem;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.RawSession;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.cluster.Wiretap;

/** {@code securekeeper proxy} as a user runs it: what it refuses, and what it says. */
@Timeout(180)
class ProxyCommandTest {
  private final LocalCluster cluster = TestClusters.shared();
  private final int port = FreePorts.next();

  @Test
  void servesWithinItsLimitsAndLogsNothingThatAClientSent() throws Exception {
    ProcessBuilder command =
        Cli.command(words(cluster.connectString(), "--max-connections=3", "--max-request=4096"));
    command.environment().put("SECUREKEEPER_LOG", "TRACE");
    try (Child proxy = Child.start(command)) {
      proxy.awaitOutput("Listening on 127.0.0.1:" + port + ".");
      try (ZooKeeper zk = Proxies.connect("127.0.0.1:" + port, event -> {})) {
        zk.addAuthInfo("digest", "MARKED:MARKED".getBytes(UTF_8));
        String path = TestClusters.subtree(zk) + "/MARKED";
        zk.create(path, "MARKED".getBytes(UTF_8), OPEN_ACL_UNSAFE, PERSISTENT);

        try (RawSession second = new RawSession(socket());
            RawSession third = new RawSession(socket())) {
          assertRefused(proxy, new byte[0], "3 connections are open; see --max-connections");
          assertThat(second.read(path)).asString(UTF_8).isEqualTo("MARKED");
          second.write("MARKED".getBytes(UTF_8));
          third.write(new byte[] {0, 0, 0x10, 0x01});
          assertThat(second.isHungUp() && third.isHungUp()).isTrue();
          proxy.awaitOutput("a request is longer than 4096 bytes; see --max-request");
        }
        assertRefused(proxy, "MARKED / HTTP/1.1".getBytes(UTF_8), "neither a connect request nor");
        assertRefused(proxy, new byte[] {0x16, 3, 1, 2}, "the client speaks TLS; turn that off");
        assertThat(zk.getData(path, false, null)).asString(UTF_8).isEqualTo("MARKED");
      }
      Outcome stopped = proxy.terminate();
      assertThat(stopped.out()).contains("Checking certificates only");
      // As text, in hex, and as the length that its first four bytes would be.
      assertThat(stopped.out() + stopped.err())
          .doesNotContain("MARKED", "4d41524b", "4D 41 52 4B", "1296126539", " ERROR ");
    }
  }

  @Test
  void saysWhyEachReplicaIsRefused() throws Exception {
    try (Wiretap misnamed = new Wiretap("127.0.0.2", cluster.replica(1).port());
        Wiretap closing = new Wiretap(cluster.replica(1).port()).refuse();
        Child proxy =
            Cli.spawn(
                words(
                    String.join(
                        ",", cluster.connectString(), misnamed.address(), closing.address()),
                    "--measurement=" + "ab".repeat(32),
                    "--insecure-allow-software"))) {
      proxy.awaitOutput("Listening on");
      // A cold JVM can spend a replica's time on its first handshake.
      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(
              () -> {
                assertRefused(proxy, RawSession.connectRequest(), "no replica answered");
                assertThat(proxy.err())
                    .contains(cluster.connectString() + " is not trusted: measurement check failed")
                    .contains(misnamed.address() + " is not trusted: certificate check failed: No")
                    .contains("The replica at " + closing.address());
              });
      assertThat(proxy.out()).contains("NO isolation");
    }
  }

  @Test
  void findsAReplicaWhoseNameHasANewAddress() throws Exception {
    Path hosts = TestClusters.newFolder("hosts").resolve("hosts");
    Files.writeString(hosts, "127.0.0.2 localhost\n");
    int replica = cluster.replica(1).port();
    ProcessBuilder command = Cli.command(words("localhost:" + replica));
    // Java's usual 30 s, made so long that this test needs no clock.
    command
        .command()
        .addAll(1, List.of("-Djdk.net.hosts.file=" + hosts, "-Dsun.net.inetaddr.ttl=3600"));
    try (Child proxy = Child.start(command)) {
      proxy.awaitOutput("Listening on");
      assertRefused(proxy, RawSession.connectRequest(), "no replica answered");
      Files.writeString(hosts, "127.0.0.1 localhost\n");
      Proxies.connect("127.0.0.1:" + port, event -> {}).close();
    }
  }

  @Test
  void servesOnlyItsOwnUserAndThoseNamed() throws Exception {
    assumeTrue(new UnixSystem().getUid() == 0, "only root can act as other users");
    try (Child proxy = Cli.spawn(words(cluster.connectString(), "--allow-user=daemon,60001"))) {
      proxy.awaitOutput("Listening on");
      assertThat(List.of(0, 1, 60001))
          .allSatisfy(user -> assertThat(ruokAs(user)).isEqualTo("imok"));
      assertThat(ruokAs(60002)).isEmpty();
      proxy.awaitOutput("user 60002 may not use this proxy; see --allow-user");
    }
  }

  private String ruokAs(int user) throws Exception {
    String ask = "exec 3<>/dev/tcp/127.0.0.1/%d; printf ruok >&3; cat <&3".formatted(port);
    return Child.run("setpriv", "--reuid", user, "bash", "-c", ask).out();
  }

  @Test
  void wantsHardwareUnlessToldOtherwise() throws Exception {
    String measurement = "--measurement=" + Proxies.measurement();
    String collateral = "--collateral=" + TestClusters.newFolder("collateral");
    try (Child proxy = Cli.spawn(words(cluster.connectString(), measurement, collateral))) {
      proxy.awaitOutput("Listening on");
      assertRefused(proxy, RawSession.connectRequest(), "is not trusted: backend check failed");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          127.0.0.1:1/app | --pad-writes=0            | A chroot belongs in the application's
          127.0.0.1:port  | --pad-writes=0            | is not a list of replicas
          127.0.0.1:70000 | --pad-writes=0            | is not a list of replicas
          ','             | --pad-writes=0            | is not a list of replicas
          127.0.0.1:1     | --pad-writes=-1           | must be from 0 to 1048576
          127.0.0.1:1     | --max-connections=0       | must be from 1 to
          127.0.0.1:1     | --allow-user=no-such-user | has no user 'no-such-user'
          127.0.0.1:1     | --max-request=1           | must be from 1024 to
          127.0.0.1:1     | --measurement=abc         | is not a measurement
          127.0.0.1:1     | --insecure-allow-software | --measurement
          127.0.0.1:1     | --tcb-status=OutOfDate    | --measurement
          """)
  void refusesABadOption(String servers, String option, String complaint) {
    assertThat(Cli.run(words(servers, option)).failed().err()).contains(complaint);
  }

  @Test
  void refusesWhatCouldNeverServeOrWouldServeTheNetwork() throws IOException {
    String servers = cluster.connectString();
    assertThat(Cli.run(words(servers, "--measurement=" + "ab".repeat(32))).failed().err())
        .contains("Add --collateral");
    Object client = cluster.client().dir();
    assertThat(run("--client", client, "--servers", servers, "--listen", "0.0.0.0:0"))
        .contains("is not a loopback address", "--insecure-allow-remote");
    assertThat(run("--client", TestClusters.newFolder("empty"), "--servers", servers))
        .contains("key.pem does not exist");
    try (ServerSocket taken = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      assertThat(Cli.run(words(servers)).failed().err())
          .contains("Cannot listen on 127.0.0.1:" + taken.getLocalPort());
    }
  }

  private static String run(Object... options) {
    List<Object> words = new ArrayList<>(List.of("proxy"));
    words.addAll(List.of(options));
    return Cli.run(words.toArray()).failed().err();
  }

  private void assertRefused(Child proxy, byte[] sent, String logged) throws Exception {
    try (RawSession raw = new RawSession(socket(), null)) {
      raw.write(sent);
      assertThat(raw.isHungUp()).isTrue();
    }
    proxy.awaitOutput(logged);
  }

  private Socket socket() throws IOException {
    return new Socket(InetAddress.getLoopbackAddress(), port);
  }

  private Object[] words(String servers, String... options) {
    List<Object> words = new ArrayList<>(List.of("proxy", "--client", cluster.client().dir()));
    words.addAll(List.of("--servers", servers, "--listen", "127.0.0.1:" + port));
    words.addAll(List.of(options));
    return words.toArray();
  }
}
