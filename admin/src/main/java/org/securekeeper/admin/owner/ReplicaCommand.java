package org.securekeeper.admin.owner;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.provision.Endpoint;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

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
  static final class Add implements Callable<Integer> {
    @Spec private CommandSpec spec;
    @Mixin private OwnerOptions owner;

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
        converter = Endpoints.class,
        description = "Where it finds 'securekeeper attest'. Without this, it exchanges files.")
    private @Nullable Endpoint service;

    @Option(names = "--out", required = true, paramLabel = "FILE", description = "The enrolment.")
    private Path file;

    @Override
    public Integer call() throws IOException {
      OwnerFolder folder = owner.open();
      OwnerState before = folder.read();
      List<String> own = List.of("replica=" + name, "cluster=" + before.keyset().clusterId());
      OutputFile.prepare(
          file, old -> new String(old, StandardCharsets.UTF_8).lines().toList().containsAll(own));
      Enrolments.enrol(folder, name, hosts, service, file);
      PrintWriter out = spec.commandLine().getOut();
      out.printf(
          "%s %s on the roster, for %s.%n",
          name,
          before.roster().find(name).isPresent() ? "stays" : "is",
          String.join(", ", folder.read().roster().get(name).hosts()));
      out.println("Copy " + file + " to its host in secret, and set securekeeper.enrolment to it.");
      if (service == null) {
        out.println(
            "It names no --service, so the replica will wait for 'securekeeper provision'.");
      }
      return 0;
    }
  }

  @Command(name = "remove", description = "Take a replica off the roster, and void its enrolment.")
  static final class Remove implements Callable<Integer> {
    @Spec private CommandSpec spec;
    @Mixin private OwnerOptions owner;

    @Option(names = "--name", required = true, paramLabel = "NAME", description = "The replica.")
    private String name;

    @Override
    public Integer call() throws IOException {
      OwnerFolder folder = owner.open();
      Rotation.withdrawTrust(
          folder, "replica remove " + name, state -> state.roster().remove(name));
      folder.sightings().forget(name);
      PrintWriter out = spec.commandLine().getOut();
      out.println(name + " gets no more bundles. It can use its last one until that ends.");
      out.println("Take it out of ZooKeeper's configuration too.");
      out.println("'securekeeper keys rotate' keeps values written from then on away from it.");
      return 0;
    }
  }
}
