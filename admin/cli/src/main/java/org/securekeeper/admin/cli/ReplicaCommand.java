package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.securekeeper.admin.owner.Enrolments;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.server.provision.Endpoint;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "replica",
    description = "Keep the roster of replicas that may ask for keys.",
    subcommands = {ReplicaCommand.Add.class, ReplicaCommand.Remove.class})
final class ReplicaCommand {
  @Command(
      name = "add",
      description = {
        "Put a replica on the roster, and write its enrolment.",
        "Repeat it to change the host names, or to write the enrolment again."
      })
  static final class Add extends OwnerAction {
    @Option(names = "--name", required = true, paramLabel = "NAME", description = "Such as zk1.")
    private String name;

    @Option(
        names = "--host",
        required = true,
        split = ",",
        paramLabel = "HOST",
        description = "A name or address by which clients reach it. Its certificate lists these.")
    private List<String> hosts;

    @Option(
        names = "--service",
        paramLabel = "HOST:PORT",
        split = ",",
        description =
            "Where it finds 'securekeeper attest', and any standbys. Without this, it exchanges files.")
    private List<Endpoint> services = new ArrayList<>();

    @Option(names = "--out", required = true, paramLabel = "FILE", description = "The enrolment.")
    private Path file;

    @Override
    void run() throws IOException {
      OwnerFolder folder = owner.open();
      boolean isNew = Enrolments.addWithStandbys(folder, name, hosts, services, file);
      String spelt = String.join(", ", folder.read().roster().hosts(name));
      sayf("%s %s on the roster, for %s.", name, isNew ? "is" : "stays", spelt);
      say("Copy " + file + " to its host in secret, and set securekeeper.enrolment to it.");
      if (services.isEmpty()) {
        say("It names no --service, so the replica will wait for 'securekeeper provision'.");
      }
    }
  }

  @Command(
      name = "remove",
      description = "Take a replica off the roster, void its enrolment, and rotate.")
  static final class Remove extends OwnerAction {
    @Option(names = "--name", required = true, paramLabel = "NAME", description = "The replica.")
    private String name;

    @Mixin private RolloutOptions rollout;

    @Override
    void run() throws IOException, InterruptedException {
      OwnerFolder folder = owner.open();
      Enrolments.remove(folder, name);
      say(name + " gets no more bundles. Take it out of ZooKeeper's configuration too.");
      rollout.finishRotation(folder, this::say);
    }
  }
}
