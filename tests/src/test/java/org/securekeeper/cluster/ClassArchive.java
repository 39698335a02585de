package org.securekeeper.cluster;

import static java.io.File.pathSeparator;

import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Stream;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooKeeper;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.LocalCluster;

/**
 * The tests start dozens of JVMs, which spend most of their time loading the same classes. A class
 * data sharing archive has those of the JDK and the libraries ready. It holds none of ours, so it
 * outlives a rebuild.
 */
final class ClassArchive {
  private static final List<String> ENTRIES =
      List.of(System.getProperty("java.class.path").split(pathSeparator, -1));
  private static final String LIBRARIES = join(ENTRIES.stream().filter(ClassArchive::isLibrary));

  private ClassArchive() {}

  /** This JVM's, reordered: an archive is used only if the path starts with what it was made of. */
  static String classPath() {
    return LIBRARIES + pathSeparator + join(ENTRIES.stream().filter(entry -> !isLibrary(entry)));
  }

  /** The JVM flag that names the archive, which is made at first use. */
  private static synchronized String archiveFlag() {
    String name = "classes-%08x.jsa".formatted((LIBRARIES + Runtime.version()).hashCode());
    Path archive = TestClusters.checkout().resolve("tests/target").resolve(name);
    try {
      if (Files.notExists(archive)) {
        make(archive);
      }
    } catch (Exception e) {
      throw new IllegalStateException("Cannot make " + archive, e);
    }
    return "-XX:SharedArchiveFile=" + archive;
  }

  /** A JVM whose coverage is measured passes the agent on, in place of the archive. */
  static String flag() {
    return ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(argument -> argument.contains("jacoco"))
        .findFirst()
        .orElseGet(ClassArchive::archiveFlag);
  }

  private static void make(Path archive) throws Exception {
    Path work = TestClusters.newFolder("class-archive");
    Path list = work.resolve("classes");
    ClusterOptions options =
        ClusterOptions.in(work.resolve("cluster"))
            .quickStart()
            .jvmFlags("-XX:DumpLoadedClassList=" + list);
    try (LocalCluster cluster = LocalCluster.start(options);
        ZooKeeper client = cluster.connect()) {
      Nodes.read(client, Nodes.create(client, "/n-", "", CreateMode.PERSISTENT_SEQUENTIAL));
    }
    Path draft = work.resolve("classes.jsa");
    Child.run(
            Path.of(System.getProperty("java.home"), "bin", "java"),
            "-Xshare:dump",
            "-XX:SharedClassListFile=" + list,
            "-XX:SharedArchiveFile=" + draft,
            "-cp",
            LIBRARIES)
        .succeeded();
    Files.move(draft, archive, StandardCopyOption.ATOMIC_MOVE);
  }

  private static boolean isLibrary(String entry) {
    return entry.endsWith(".jar") && !Path.of(entry).startsWith(TestClusters.checkout());
  }

  private static String join(Stream<String> entries) {
    return String.join(pathSeparator, entries.toList());
  }
}
