package org.securekeeper.admin.owner;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.securekeeper.admin.owner.Sightings.Sighting;

/** The two stages of a new key epoch: first every replica learns to read it, then all write it. */
final class Rotation {
  private Rotation() {}

  /**
   * The epoch is new even if another is waiting, since a replica that is being shut out may hold
   * that.
   */
  static void begin(OwnerFolder folder, OwnerState state) throws IOException {
    // A replica counts a dismissed epoch as damage, and may hold some that an old backup lacks.
    Set<Integer> taken = new HashSet<>(Fork.of(folder).map(Fork::epochs).orElse(List.of()));
    for (String replica : state.roster().names()) {
      Sighting sighting = folder.sightings().of(replica);
      taken.addAll(sighting.dismissed());
      taken.addAll(sighting.holding().epochs());
    }
    int epoch = state.keyset().newestEpoch() + 1;
    while (taken.contains(epoch)) {
      epoch++;
    }
    state.setKeyset(state.keyset().reading(epoch));
  }

  static OwnerState write(OwnerFolder folder, int epoch) throws IOException {
    return folder.update(
        "write epoch " + epoch, state -> state.setKeyset(state.keyset().writing(epoch)));
  }

  /**
   * For the service, so that no rotation waits for a command that has timed out or never waited.
   */
  static void finishIfAllRead(OwnerFolder folder, OwnerState state) throws IOException {
    if (!state.keyset().rotating()) {
      return;
    }
    for (String replica : state.roster().names()) {
      if (!folder.sightings().of(replica).has(state)) {
        return;
      }
    }
    write(folder, state.keyset().newestEpoch());
  }
}
