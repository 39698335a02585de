package org.securekeeper.owner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.SSLHandshakeException;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.evidence.TestPlatform;
import org.securekeeper.evidence.TestRoot;
import org.securekeeper.evidence.TestService;
import org.securekeeper.standin.StandIns;

/**
 * An owner and three replicas, each in its own folder and process. The commands and settings are
 * read from docs/setup.md, and changed only to run on one machine: with the software backend,
 * unless there is {@link Hardware}.
 */
final class Deployment implements AutoCloseable {
  /** What stands in for Intel and for the replicas' SGX machines. */
  interface Hardware {
    /** Its root and collateral hold for every host. */
    TestPlatform intel();

    void prepareHost(int id, ProcessBuilder process) throws Exception;

    /** For a command of the owner's that measures this build. */
    void prepareOwner(ProcessBuilder process) throws Exception;
  }

  static final List<Integer> IDS = List.of(1, 2, 3);

  private static final String PASSPHRASE = "correct horse";
  private static final Set<String> PATH_OPTIONS =
      Set.of("--owner", "--passphrase-file", "--collateral", "--out");

  final Path root = TestClusters.newFolder("production");
  final Path home = root.resolve("owner's machine");
  final Path passphraseFile = home.resolve("passphrase.txt");
  final Owner owner = new Owner(home.resolve("owner"));

  private final Hardware hardware;
  private final String backend;
  private final String manual;
  private final int firstPort = FreePorts.consecutive(9);
  private final Map<Integer, Child> replicas = new HashMap<>();
  private List<Object> attestCommand = List.of();
  private Child service;

  Deployment() throws Exception {
    this(null);
  }

  Deployment(Hardware hardware) throws Exception {
    this.hardware = hardware;
    backend = hardware == null ? "software" : "sgx";
    manual =
        Files.readString(TestClusters.checkout().resolve("docs/setup.md"))
            .split("\n## Single commands\n", -1)[1];
    Files.createDirectories(home.resolve("collateral"));
    if (hardware != null) {
      hardware.intel().tcbEvaluation = TestService.EARLY_EVALUATION;
      hardware.intel().qeEvaluation = TestService.EARLY_EVALUATION;
      hardware.intel().publish(home.resolve("collateral"));
    }
    Files.writeString(passphraseFile, PASSPHRASE + "\n");
    for (String line : firstBlock("sh").filter(each -> each.startsWith("securekeeper ")).toList()) {
      List<Object> words = adapt(line);
      if (words.get(0).equals("attest")) {
        attestCommand = words;
      } else {
        runAsOwner(words);
      }
    }
    for (int id : IDS) {
      configure(id);
    }
  }

  void startService() throws Exception {
    ProcessBuilder command = Cli.command(attestCommand.toArray());
    command.environment().put("SECUREKEEPER_PASSPHRASE", PASSPHRASE);
    if (hardware != null) {
      StandIns.addJavaOption(
          command, TestRoot.javaOption(root, hardware.intel().root.certificate()));
    }
    service = Child.start(command);
    service.awaitOutput("Listening on");
  }

  void stopService() {
    service.close();
  }

  /** Folders in {@code release} hide what this build has on its class path. */
  void start(int id, Path... release) throws Exception {
    ProcessBuilder command = Cli.command("server", "zoo.cfg").directory(host(id).toFile());
    for (Path folder : release) {
      command.environment().compute("CLASSPATH", (key, old) -> folder + File.pathSeparator + old);
    }
    if (hardware != null) {
      hardware.prepareHost(id, command);
    }
    replicas.put(id, Child.start(command));
  }

  void stop(int id) {
    replicas.remove(id).close();
  }

  Child replica(int id) {
    return replicas.get(id);
  }

  Path host(int id) {
    return root.resolve("zk" + id);
  }

  int port(int id) {
    return firstPort + id - 1;
  }

  String address(int id) {
    return "localhost:" + port(id);
  }

  String connectString() {
    return IDS.stream().map(this::address).collect(Collectors.joining(","));
  }

  /**
   * The replica itself hangs up on the handshake: it is not down or slow, and showed no
   * certificate.
   */
  void assertTurnsAway(ClientAccess client, int id) {
    assertThatThrownBy(() -> client.openTls(port(id)))
        .isInstanceOf(SSLHandshakeException.class)
        .hasMessage("Remote host terminated the handshake");
  }

  /** Empty while nothing listens. */
  String ask(int id, String word) {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port(id))) {
      socket.setSoTimeout(10_000);
      socket.getOutputStream().write(word.getBytes(StandardCharsets.US_ASCII));
      return new String(socket.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException e) {
      return "";
    }
  }

  void awaitServing() {
    for (int id : replicas.keySet()) {
      Owner.await().until(() -> ask(id, "srvr"), answer -> answer.contains("Mode: "));
    }
  }

  int follower() {
    return IDS.stream()
        .filter(id -> ask(id, "srvr").contains("follower"))
        .findFirst()
        .orElseThrow();
  }

  @Override
  public void close() {
    replicas.values().forEach(Child::close);
    if (service != null) {
      service.close();
    }
  }

  private void runAsOwner(List<Object> words) throws Exception {
    if (!words.get(0).equals("init")) {
      words.addAll(List.of("--passphrase-file", passphraseFile));
    } else if (hardware == null) {
      words.add("--insecure-allow-software");
    }
    if (words.contains("sgx")) {
      ProcessBuilder command = Cli.command(words.toArray());
      hardware.prepareOwner(command);
      Child.run(command).succeeded();
    } else {
      Cli.run(words.toArray()).succeeded();
    }
  }

  private List<Object> adapt(String line) {
    String[] given =
        line.replaceAll("zk\\d\\.example\\.org", "localhost")
            .replaceAll("\\S+:7181", "127.0.0.1:" + owner.port)
            .replace(" sgx", " " + backend)
            .split(" ", -1);
    List<Object> words = new ArrayList<>();
    for (int i = 1; i < given.length; i++) {
      words.add(PATH_OPTIONS.contains(given[i - 1]) ? home.resolve(given[i]) : given[i]);
    }
    return words;
  }

  private void configure(int id) throws IOException {
    Path host = host(id);
    Files.writeString(Files.createDirectories(host.resolve("data")).resolve("myid"), id + "\n");
    Files.move(home.resolve("zk" + id + ".enrolment"), host.resolve("enrolment"));
    List<String> config =
        new ArrayList<>(
            List.of(
                "dataDir=data",
                "clientPortAddress=127.0.0.1",
                "clientPort=" + port(id),
                "initLimit=20",
                "syncLimit=10",
                "preAllocSize=1024",
                "admin.enableServer=false",
                "4lw.commands.whitelist=srvr,mntr"));
    for (int peer : IDS) {
      config.add("server.%d=127.0.0.1:%d:%d".formatted(peer, port(peer) + 3, port(peer) + 6));
    }
    firstBlock("properties")
        .map(line -> line.replace("=sgx", "=" + backend).replaceFirst("=/.*/", "="))
        .forEach(config::add);
    Files.write(host.resolve("zoo.cfg"), config);
  }

  private Stream<String> firstBlock(String language) {
    int start = manual.indexOf("```" + language + "\n");
    assertThat(start).isPositive();
    return manual.substring(start, manual.indexOf("\n```", start)).lines().skip(1);
  }
}
