package org.securekeeper.owner;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.admin.owner.AttestationService;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;

/** An owner at the command line. */
final class Owner {
  final Path dir;
  final int port = FreePorts.next();

  private final List<Object> options;

  Owner(Path dir, Object... options) {
    this.dir = dir;
    this.options = List.of(options);
  }

  /** A new folder whose keys go to this build. Like that of {@code dev}, it limits no client. */
  static Owner init(Path dir, Object... options) {
    Owner owner = new Owner(dir);
    owner.run("init --insecure-allow-software --insecure-no-passphrase", options).succeeded();
    try {
      OwnerFolder.open(dir)
          .update(
              "open",
              state -> {
                state.setPolicy(Policy.NONE);
                state.trustMeasurement(TestClusters.backend().measurement());
              });
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return owner;
  }

  static ConditionFactory await() {
    return Awaitility.await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(50))
        .atMost(Duration.ofSeconds(90));
  }

  /** Runs the words of {@code command}, then the arguments, on this folder. */
  Outcome run(String command, Object... arguments) {
    List<Object> words = new ArrayList<>(List.of(command.split(" ")));
    words.addAll(List.of(arguments));
    words.addAll(List.of("--owner", dir));
    words.addAll(options);
    return Cli.run(words.toArray());
  }

  /** Enrols a replica that uses this owner's service, and returns its enrolment. */
  Path enrol(String name) {
    Path file = dir.resolveSibling(dir.getFileName() + "-" + name + ".enrolment");
    run(
            "replica add --host localhost --name",
            name,
            "--service",
            "127.0.0.1:" + port,
            "--out",
            file)
        .succeeded();
    return file;
  }

  AttestationService serve() throws IOException {
    return AttestationService.start(
        OwnerFolder.open(dir), new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
  }

  OwnerState state() throws IOException {
    return OwnerFolder.open(dir).read();
  }

  Path file() {
    return dir.resolve("owner.json");
  }

  JsonObject status() {
    return JsonParser.parseString(run("status --json").succeeded().out()).getAsJsonObject();
  }

  JsonObject status(String replica) {
    return status().getAsJsonArray("replicas").asList().stream()
        .map(JsonElement::getAsJsonObject)
        .filter(each -> each.get("name").getAsString().equals(replica))
        .findFirst()
        .orElseThrow();
  }

  /** The reasons that the owner's log gives for events of one kind. */
  List<String> audited(String event) throws IOException {
    return Files.readAllLines(dir.resolve("audit.log")).stream()
        .map(line -> JsonParser.parseString(line).getAsJsonObject())
        .filter(entry -> entry.get("event").getAsString().equals(event))
        .map(entry -> entry.get("reason").getAsString())
        .toList();
  }
}
