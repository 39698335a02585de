package org.securekeeper.admin.owner;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.server.provision.Endpoint;

/** Puts replicas on the roster, and writes the one file that each needs to find its owner. */
public final class Enrolments {
  private Enrolments() {}

  /**
   * May be repeated: the replica keeps its credential, and takes the new hosts.
   *
   * @param service null if zoo.cfg names it, or if the owner stays offline
   */
  public static void enrol(
      OwnerFolder folder, String name, List<String> hosts, @Nullable Endpoint service, Path file)
      throws IOException {
    OwnerState state = folder.update("replica add " + name, next -> next.roster().add(name, hosts));
    Sightings sightings = folder.sightings();
    byte[] nonce =
        folder.locked(
            () -> {
              byte[] open = sightings.nonce(name).orElse(null);
              return open != null ? open : sightings.renewNonce(name);
            });
    HexFormat hex = HexFormat.of();
    PrivateFiles.write(
        file,
        """
        # The enrolment of a SecureKeeper replica. Keep it secret, and out of backups of the data.
        format=1
        replica=%s
        cluster=%s
        ownerKey=%s
        %sserviceCertificate=%s
        nonce=%s
        credential=%s
        """
            .formatted(
                name,
                state.keyset().clusterId(),
                hex.formatHex(state.ownerKey().publicKey()),
                service == null ? "" : "service=" + service + "\n",
                Certificates.fingerprint(state.service().certificate()),
                hex.formatHex(nonce),
                hex.formatHex(state.roster().get(name).credential().reveal())));
  }
}
