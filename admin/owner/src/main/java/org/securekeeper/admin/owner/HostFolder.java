package org.securekeeper.admin.owner;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.stream.Collectors;
import org.securekeeper.admin.policy.Server;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.evidence.Pem;

/** All that a host needs beside the package. Its enrolment is written by {@link Enrolments}. */
final class HostFolder {
  private static final String ZOO_CFG =
      """
      # Written by `securekeeper apply`, which replaces it. Paths start from the working folder.
      dataDir=./data
      clientPort=%s
      tickTime=2000
      initLimit=10
      syncLimit=5
      autopurge.purgeInterval=1
      4lw.commands.whitelist=srvr,ruok,mntr

      %s
      # Only a holder of this key can join the ensemble. All replicas have it, so it names no host.
      sslQuorum=true
      ssl.quorum.keyStore.location=./quorum.pem
      ssl.quorum.trustStore.location=./quorum.pem
      ssl.quorum.hostnameVerification=false

      securekeeper.backend=%s
      securekeeper.stateDir=./state
      securekeeper.enrolment=./enrolment
      """;

  private HostFolder() {}

  /** Returns whether the host must get the folder again. */
  static boolean write(Path folder, Server own, Collection<Server> all, OwnerState state)
      throws IOException {
    String servers =
        all.stream()
            .sorted(Comparator.comparingInt(Server::id))
            .map(HostFolder::line)
            .collect(Collectors.joining());
    String usual = state.hardware() ? "sgx" : "software";
    String backend = own.backend().isEmpty() ? usual : own.backend();
    if (backend.equals("nitro")) {
      backend += "\nsecurekeeper.image=./securekeeper.eif";
    }
    Authority quorum = state.quorum().orElseThrow();
    PrivateFiles.createFolder(folder);
    boolean changed = put(folder.resolve("myid"), own.id() + "\n");
    changed |=
        put(folder.resolve("quorum.pem"), Pem.encode(quorum.privateKey(), quorum.certificate()));
    changed |=
        put(folder.resolve("zoo.cfg"), ZOO_CFG.formatted(own.ports().get(0), servers, backend));
    return changed;
  }

  private static String line(Server server) {
    String first = server.hosts().get(0);
    String host = first.contains(":") ? "[" + first + "]" : first;
    return "server."
        + server.id()
        + "="
        + host
        + ":"
        + server.ports().get(1)
        + ":"
        + server.ports().get(2)
        + "\n";
  }

  private static boolean put(Path file, String text) throws IOException {
    boolean changes = Files.notExists(file) || !Files.readString(file).equals(text);
    if (changes) {
      PrivateFiles.write(file, text);
    }
    return changes;
  }
}
