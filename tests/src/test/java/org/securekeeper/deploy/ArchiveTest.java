package org.securekeeper.deploy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Nodes;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;

/** The distribution archive, unpacked outside the checkout and run in a bare environment. */
class ArchiveTest {
  private static final Duration DEADLINE = Duration.ofMinutes(2);

  @TempDir private static Path outside;
  private static Path home;
  private static String version;

  @BeforeAll
  static void unpack() throws Exception {
    Matcher packaged =
        Pattern.compile("securekeeper-deploy-([^:/]+)\\.jar")
            .matcher(System.getProperty("java.class.path"));
    assumeTrue(packaged.find(), "`mvn test` stops before the archive is made: run `mvn verify`");
    version = packaged.group(1);
    Path archive =
        TestClusters.checkout().resolve("deploy/target/securekeeper-" + version + ".tar.gz");
    Path folder = Files.createDirectory(outside.resolve("with space"));
    Child.run("tar", "-xzf", archive, "-C", folder).succeeded();
    home = folder.resolve("securekeeper-" + version);
  }

  @Test
  void itHoldsWhatTheManualSays() {
    assertThat(
            Stream.of(
                "LICENSE",
                "SECURITY.md",
                "docs/operations.md",
                "drop-in/securekeeper-server-" + version + ".jar",
                "deploy/systemd/securekeeper.service",
                "deploy/prometheus/alerts.yaml"))
        .allSatisfy(file -> assertThat(home.resolve(file)).isNotEmptyFile());
    assertThat(home.resolve("deploy/kubernetes/securekeeper.yaml"))
        .content()
        .contains("image: securekeeper:" + version);
  }

  @Test
  void itsBillOfMaterialsAndNoticesCoverEveryJarAndTheCratesOfEachLibrary() throws IOException {
    List<String> listed =
        JsonParser.parseString(Files.readString(home.resolve("bom.cdx.json")))
            .getAsJsonObject()
            .getAsJsonArray("components")
            .asList()
            .stream()
            .map(JsonElement::getAsJsonObject)
            .map(each -> each.get("name").getAsString() + "-" + each.get("version").getAsString())
            .toList();

    assertThat(home.resolve("lib").toFile().list((folder, name) -> name.endsWith(".jar")))
        .isNotEmpty()
        .allMatch(jar -> listed.stream().anyMatch(jar::startsWith));
    assertThat(String.join(" ", listed))
        .contains(" rustls-0", " dcap-qvl-", " libloading-")
        .doesNotContain(" rcgen-", "junit");
    assertThat(home.resolve("THIRD-PARTY-NOTICES"))
        .content()
        .contains("pkg:cargo/ring@", "pkg:maven/org.apache.zookeeper/zookeeper@", "Apache License");
  }

  @Test
  void itHoldsNoStandInAndNothingThatTrustsATestRoot() throws Exception {
    List<String> names = new ArrayList<>();
    try (Stream<Path> files = Files.walk(home)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        names.add(home.relativize(file).toString());
        if (file.getFileName().toString().matches("securekeeper-.*\\.jar")) {
          try (JarFile jar = new JarFile(file.toFile())) {
            for (JarEntry entry : Collections.list(jar.entries())) {
              names.add(entry.getName());
              String content = new String(jar.getInputStream(entry).readAllBytes(), ISO_8859_1);
              // The stand-ins' settings, the way into their image, and the way to another root.
              assertThat(Stream.of("STAND_IN_", "enclave_init\0", "Premain-Class"))
                  .as(entry.getName())
                  .noneMatch(content::contains);
            }
          }
        }
      }
    }
    assertThat(names)
        .anyMatch(name -> name.endsWith("libsecurekeeper_bridge.so"))
        .noneMatch(
            Pattern.compile("libsgx_|/standin/|/Test(Ca|Root|Platform|Service)|-tests\\.jar|\\.c$")
                .asPredicate());
  }

  @Test
  void itRunsTheDemo() throws Exception {
    Outcome demo = Child.run(command(outside, "securekeeper", "demo")).succeeded();

    assertThat(demo.out()).contains("/payments/db-password");
    assertThat(demo.err()).doesNotContain("Building");
  }

  /** What the Compose file does, with folders for its volumes and one replica for its three. */
  @Test
  void theContainersScriptsBringAReplicaUp(@TempDir Path volumes) throws Exception {
    String service = "127.0.0.1:" + FreePorts.next();
    int port = FreePorts.next();
    Child.run(command(volumes, "trial-setup", service, "replica-1")).succeeded();
    Files.move(volumes.resolve("enrolment-1"), volumes.resolve("enrolment"));
    ProcessBuilder start = command(volumes, "start-replica", standaloneConfig(volumes, port));
    start.environment().put("POD_NAME", "securekeeper-0");

    try (Child replica = Child.start(start)) {
      await().atMost(DEADLINE).until(() -> probe("live", port).exit() == 0);
      assertThat(probe("ready", port).failed().err()).contains("not currently serving");

      try (Child attest =
          Child.start(
              command(
                  volumes, "securekeeper", "attest", "--owner", "owner", "--listen", service))) {
        attest.awaitOutput("Listening");
        await().atMost(DEADLINE).until(() -> probe("ready", port).exit() == 0);
      }
      try (ZooKeeper client =
          new ClientAccess(volumes.resolve("owner/client")).connect("127.0.0.1:" + port)) {
        assertThat(Nodes.create(client, "/n-", "", CreateMode.PERSISTENT_SEQUENTIAL))
            .isEqualTo("/n-0000000000");
      }
      assertThat(Files.readString(Path.of("/proc/" + replica.process().pid(), "cmdline")))
          .contains("securekeeper-zk-plugin", "zookeeper-jute")
          .doesNotContain("lib/*", "htrace", "ycsb", "bench", "bcprov", "picocli", "-owner-");
      // The unit files count on this code.
      assertThat(replica.terminate().exit()).isEqualTo(143);
    }

    probe("live", port).failed();
    assertThat(volumes.resolve("data/myid")).hasContent("1");
    start.environment().put("POD_NAME", "securekeeper-1");
    assertThat(Child.run(start).failed().err()).contains("belongs to another replica");
  }

  private static Path standaloneConfig(Path volumes, int port) throws IOException {
    String shipped = Files.readString(home.resolve("deploy/container/zoo.cfg"));
    String config =
        shipped
                .replaceAll("(?m)^server\\..*$", "")
                .replace("/var/lib/securekeeper", volumes.toString())
                .replace("clientPort=2181", "clientPort=" + port)
            + "clientPortAddress=127.0.0.1\npreAllocSize=1024\n";
    return Files.writeString(volumes.resolve("zoo.cfg"), config);
  }

  private static Outcome probe(String kind, int port) throws Exception {
    return Child.run(command(outside, "probe", kind, port));
  }

  private static ProcessBuilder command(Path workingFolder, Object... words) {
    List<String> line =
        Stream.concat(Stream.of("env"), Stream.of(words).map(String::valueOf)).toList();
    ProcessBuilder builder = new ProcessBuilder(line).directory(workingFolder.toFile());
    builder.environment().clear();
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    builder
        .environment()
        .put("PATH", "%1$s/bin:%1$s/deploy/container/bin:/usr/bin:/bin".formatted(home));
    builder.environment().put("SECUREKEEPER_JAVA_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
    return builder;
  }
}
