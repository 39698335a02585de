package org.securekeeper.bench;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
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

  /** By the clock rate that Linux reports, which in a virtual machine is the cycle counter's. */
  static long cyclesIn(int micros) throws IOException {
    String megahertz =
        ofCpu("cpu MHz").orElseThrow(() -> new IOException("Linux reports no clock rate here."));
    return Math.round(micros * Double.parseDouble(megahertz));
  }

  private static String cpuName() throws IOException {
    return ofCpu("model name").orElse(System.getProperty("os.arch"));
  }

  private static Optional<String> ofCpu(String fact) throws IOException {
    Path info = Path.of("/proc/cpuinfo");
    return (Files.exists(info) ? Files.readString(info) : "")
        .lines()
        .filter(line -> line.startsWith(fact))
        .map(line -> line.substring(line.indexOf(':') + 1).strip())
        .findFirst();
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
