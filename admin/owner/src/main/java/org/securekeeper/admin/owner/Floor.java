package org.securekeeper.admin.owner;

import java.io.IOException;
import org.securekeeper.admin.owner.Sightings.Attested;

/** The lowest TCB evaluation number that collateral may have. docs/attestation.md says why. */
final class Floor {
  /** A new cluster starts here. Raise it with each release, to what Intel's standard list has. */
  static final int SHIPPED = 20;

  private Floor() {}

  /** Follows the replicas once every one has passed at a higher number. A floor of 0 stays. */
  static void raise(OwnerFolder folder, OwnerState state) throws IOException {
    int floor = state.trust().minTcbEvaluation();
    long least = floor == 0 || state.roster().names().isEmpty() ? 0 : Integer.MAX_VALUE;
    for (String replica : state.roster().names()) {
      Attested attested = least > floor ? folder.sightings().of(replica).attested() : null;
      Long passed = attested == null ? null : attested.tcbEvaluation();
      least = Math.min(least, passed == null ? 0 : passed);
    }
    if (least > floor && folder.sightings().allUpgraded(state)) {
      int higher = (int) least;
      folder.update(
          "raise the floor to " + higher + ", at which every replica has passed",
          next -> {
            if (next.serial() == state.serial()) {
              next.setTrust(next.trust().withMinTcbEvaluation(higher));
            }
          });
    }
  }
}
