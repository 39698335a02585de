package org.securekeeper.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.client.EnclaveTls;
import org.securekeeper.proxy.ProxyOptions;
import org.securekeeper.proxy.ProxyServer;

/** The proxy in a JVM of its own, which ends when its input closes, and so with the benchmark. */
final class ProxyProcess implements AutoCloseable {
  private static final int MAX_CONNECTIONS = 10_000;

  private final Process jvm;
  private final InetSocketAddress address;

  ProxyProcess(Cluster cluster) throws IOException {
    Path log = cluster.dir().resolve("proxy.log");
    ProcessBuilder command =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Xmx256m",
            ProxyProcess.class.getName(),
            cluster.client().dir().toString(),
            cluster.connectString());
    command.environment().put("CLASSPATH", System.getProperty("java.class.path"));
    jvm = command.redirectError(log.toFile()).start();
    String port = jvm.inputReader(UTF_8).readLine();
    if (port == null) {
      throw new CommandException("The proxy did not start; see " + log + ".");
    }
    address = new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(port));
  }

  /** Arguments: the client's folder and the connect string. Prints its port. */
  public static void main(String[] args) throws IOException {
    ProxyOptions options =
        ProxyOptions.forServers(args[1])
            .listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))
            .maxConnections(MAX_CONNECTIONS);
    EnclaveTls tls = EnclaveTls.builder(Path.of(args[0])).certificateOnly().build();
    try (ProxyServer proxy = ProxyServer.start(tls, options)) {
      System.out.println(proxy.address().getPort());
      System.in.transferTo(OutputStream.nullOutputStream());
    }
  }

  InetSocketAddress address() {
    return address;
  }

  Duration cpuTime() {
    return jvm.info()
        .totalCpuDuration()
        .orElseThrow(() -> new CommandException("The proxy has ended."));
  }

  @Override
  public void close() {
    jvm.destroyForcibly().onExit().join();
  }
}
