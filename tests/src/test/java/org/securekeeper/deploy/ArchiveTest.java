package org.securekeeper.deploy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.gson.JsonElement;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;

/** The distribution archive, unpacked outside the checkout and run in a bare environment. */
class ArchiveTest {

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
                "docs/install.md",
                "drop-in/securekeeper-server-" + version + ".jar",
                "deploy/systemd/securekeeper.service",
                "deploy/prometheus/alerts.yaml"))
        .allSatisfy(file -> assertThat(home.resolve(file)).isNotEmptyFile());
    assertThat(home.resolve("deploy/helm/securekeeper/values.yaml"))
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
    Outcome demo =
        Child.run(new Site(home, outside).command(outside, "securekeeper", "demo")).succeeded();

    assertThat(demo.out()).contains("/payments/db-password");
    assertThat(demo.err()).doesNotContain("Building");
  }

  @Test
  void theSetUpGuideBringsThreeHostsUp(@TempDir Path dir) throws Exception {
    try (Site site = new Site(home, dir)) {
      site.followTheGuide();
      Child replica = site.replica(1);

      assertThat(Files.readString(Path.of("/proc/" + replica.process().pid(), "cmdline")))
          .contains("securekeeper-zk-plugin", "zookeeper-jute")
          .doesNotContain("lib/*", "htrace", "ycsb", "bench", "bcprov", "picocli", "-owner-");
      assertThat(replica.err()).contains("Using TLS encrypted quorum communication");
      // The unit files count on this code.
      assertThat(replica.terminate().exit()).isEqualTo(143);
      site.probe("live", 1).failed();
      assertThat(Child.run(site.startReplica(1, 2)).failed().err())
          .contains("belongs to another replica");
    }
  }

  @Test
  @Tag("long")
  void theRecipesGrowReplaceAndShrink(@TempDir Path dir) throws Exception {
    try (Site site = new Site(home, dir)) {
      site.followTheGuide();

      site.apply(1, 2, 3, 4);
      site.start(4);
      site.restart(1, 2, 3);
      site.assertServed(1, 2, 3, 4);

      site.lose(2);
      site.assertServed(1, 3, 4);
      site.apply(1, 3, 4);
      site.apply(1, 2, 3, 4);
      site.start(2);
      site.assertServed(1, 2, 3, 4);

      site.apply(1, 2, 3);
      site.stop(4);
      site.restart(1, 2, 3);
      site.assertServed(1, 2, 3);
      site.lose(3);
      site.assertServed(1, 2);
    }
  }
}
