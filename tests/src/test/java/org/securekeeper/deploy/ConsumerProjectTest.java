package org.securekeeper.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Properties;
import org.apache.commons.io.file.PathUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.TestClusters;

/** A user's own Maven project, with a local repository that starts empty. It needs the network. */
@Tag("long")
class ConsumerProjectTest {
  private static final Path CHECKOUT = TestClusters.checkout();
  private static final String INSTALL =
      "org.apache.maven.plugins:maven-install-plugin:3.1.4:install-file";

  @TempDir private Path outside;

  @Test
  void itBuildsAgainstTheInstalledClientLibAndConnects() throws Exception {
    Properties built = new Properties();
    try (var in =
        Files.newInputStream(CHECKOUT.resolve("client-lib/target/maven-archiver/pom.properties"))) {
      built.load(in);
    }
    String version = built.getProperty("version");
    // What `mvn install` copies. Running that here would rewrite jars that this JVM has open.
    install(CHECKOUT.resolve("pom.xml"), CHECKOUT.resolve("pom.xml"));
    for (String module : List.of("native/base", "client-lib/evidence", "client-lib")) {
      String name = Path.of(module).getFileName().toString();
      String jar = "%s/target/securekeeper-%s-%s.jar".formatted(module, name, version);
      install(CHECKOUT.resolve(module + "/pom.xml"), CHECKOUT.resolve(jar));
    }
    PathUtils.copyDirectory(CHECKOUT.resolve("tests/src/test/resources/consumer"), outside);

    maven("compile", "-Dsecurekeeper.version=" + version);

    LocalCluster cluster = TestClusters.shared();
    String classPath =
        outside.resolve("target/classes")
            + File.pathSeparator
            + Files.readString(outside.resolve("target/classpath"));
    String out =
        Child.run(
                Path.of(System.getProperty("java.home"), "bin", "java"),
                "-cp",
                classPath,
                "example.Consumer",
                cluster.client().dir(),
                HexFormat.of().formatHex(TestClusters.backend().measurement()),
                cluster.connectString())
            .succeeded()
            .out();
    assertThat(out).containsPattern("/consumer-\\d{10} holds hello");
    assertThat(classPath).doesNotContain("securekeeper-native");
  }

  private void install(Path pom, Path file) throws Exception {
    maven(INSTALL, "-DpomFile=" + pom, "-Dfile=" + file);
  }

  private void maven(String... words) throws Exception {
    ProcessBuilder command =
        new ProcessBuilder(
            "mvn", "-B", "-q", "-Dmaven.repo.local=" + outside.resolve("repository"));
    command.command().addAll(List.of(words));
    Child.run(command.directory(outside.toFile())).succeeded();
  }
}
