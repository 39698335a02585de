package org.securekeeper.admin.owner;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.provision.Endpoint;
import org.securekeeper.server.provision.Enrolment;

/** Puts replicas on the roster, and writes the one file that each needs to find its owner. */
public final class Enrolments {
  private Enrolments() {}

  /**
   * May be repeated: the replica keeps its credential, and takes the new hosts. It replaces no file
   * except this replica's enrolment.
   *
   * @param service null if zoo.cfg names it, or if the owner stays offline
   * @return whether the replica is new
   */
  public static boolean add(
      OwnerFolder folder, String name, List<String> hosts, @Nullable Endpoint service, Path file)
      throws IOException {
    return addWithStandbys(folder, name, hosts, Stream.ofNullable(service).toList(), file);
  }

  /** Like {@link #add}, for the owner's service and then its standbys. */
  public static boolean addWithStandbys(
      OwnerFolder folder, String name, List<String> hosts, List<Endpoint> services, Path file)
      throws IOException {
    OwnerState before = folder.read();
    prepare(before, name, file);
    folder.update("replica add " + name, state -> state.roster().add(name, hosts));
    write(folder, name, services, file);
    return before.roster().find(name).isEmpty();
  }

  /**
   * Voids the replica's enrolment, and begins a rotation. It can use its last bundle until that
   * ends.
   */
  public static void remove(OwnerFolder folder, String name) throws IOException {
    folder.update("replica remove " + name, state -> state.roster().remove(name));
  }

  static void prepare(OwnerState state, String name, Path file) throws IOException {
    OutputFile.prepare(file, old -> Enrolment.isFor(old, name, state.clusterId()));
  }

  static void write(OwnerFolder folder, String name, List<Endpoint> services, Path file)
      throws IOException {
    OwnerState state = folder.read();
    HexFormat hex = HexFormat.of();
    new Enrolment(
            name,
            state.clusterId(),
            state.ownerKeys().get(0).publicKey(),
            services.stream().map(Endpoint::toString).reduce((one, next) -> one + "," + next),
            hex.parseHex(Certificates.fingerprint(state.service().certificate())),
            folder.locked(() -> folder.sightings().nonce(name)),
            UTF_8.encode(hex.formatHex(state.roster().get(name).credential().reveal())))
        .write(file);
  }
}
