package org.securekeeper.bench;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.apache.zookeeper.Version;

/** What a reader needs to know about where the figures come from. */
record Machine(
    String cpu, int cores, long memoryBytes, String fileSystem, String java, String zooKeeper) {

  static Machine holding(Path data) throws IOException {
    return new Machine(
        cpuName(),
        Runtime.getRuntime().availableProcessors(),
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize(),
        Files.getFileStore(data).type(),
        Runtime.version().toString(),
        Version.getVersion().replaceFirst("-.*", ""));
  }

  private static String cpuName() throws IOException {
    Path info = Path.of("/proc/cpuinfo");
    return (Files.exists(info) ? Files.readString(info) : "")
        .lines()
        .filter(line -> line.startsWith("model name"))
        .map(line -> line.substring(line.indexOf(':') + 1).strip())
        .findFirst()
        .orElse(System.getProperty("os.arch"));
  }

  @Override
  public String toString() {
    return String.format(
        Locale.ROOT,
        "%s, %d cores, %.0f GiB, %s, Java %s, ZooKeeper %s",
        cpu,
        cores,
        memoryBytes / (double) (1 << 30),
        fileSystem,
        java,
        zooKeeper);
  }
}
