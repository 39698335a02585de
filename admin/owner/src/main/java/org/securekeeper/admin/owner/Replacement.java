package org.securekeeper.admin.owner;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.Sightings.Attested;

/**
 * Replaces a long-lived key in two stages. After {@link #begin} the old and the new one both count,
 * and after {@link #finish} only the new one does.
 */
public enum Replacement {
  SERVER_CA,
  CLIENT_CA,
  OWNER_KEY;

  public boolean isBegun(OwnerState state) {
    return switch (this) {
      case SERVER_CA -> state.succession().nextServerCa() != null;
      case CLIENT_CA -> state.clients().handover().previous() != null;
      case OWNER_KEY -> state.succession().nextOwnerSeed() != null;
    };
  }

  /** May be repeated. It returns when the replicas have the change. */
  public void begin(Rollout rollout) throws IOException, InterruptedException {
    rollout.apply(
        "keys replace " + this,
        state -> {
          if (!isBegun(state)) {
            begin(state);
          }
        });
  }

  /**
   * May be repeated too.
   *
   * @param force whether to shut out the clients or replicas that have only the old key
   */
  public void finish(OwnerFolder folder, Rollout rollout, boolean force)
      throws IOException, InterruptedException {
    OwnerState before = folder.read();
    List<String> behind = isBegun(before) && !force ? behind(folder, before) : List.of();
    if (!behind.isEmpty()) {
      throw new CommandException(
          "These have only the old key, and would be shut out: %s. %s Or pass --force."
              .formatted(String.join(", ", behind), nextStep()));
    }
    rollout.apply(
        "keys replace " + this + " --finish",
        state -> {
          if (isBegun(state)) {
            finish(state);
          }
        });
  }

  /** What a person does between the stages. */
  public String nextStep() {
    String clients = "Give each client new files with 'securekeeper client issue', and restart it.";
    return this == OWNER_KEY
        ? "Give each client that checks evidence new files with 'securekeeper client issue'. Then"
            + " write each enrolment again with 'securekeeper replica add', and restart the"
            + " replicas one at a time."
        : clients;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  private void begin(OwnerState state) {
    Succession old = state.succession();
    String label = state.keyset().clusterId().substring(0, 8) + "-" + (state.serial() + 1);
    switch (this) {
      case SERVER_CA ->
          state.setSuccession(
              new Succession(
                  Authority.create("SecureKeeper server CA " + label),
                  old.nextOwnerSeed(),
                  old.formerOwnerKeys()));
      case OWNER_KEY ->
          state.setSuccession(
              new Succession(old.nextServerCa(), Secret.generate(), old.formerOwnerKeys()));
      case CLIENT_CA -> {
        String before = Certificates.fingerprint(state.clients().ca());
        state.clients().handOverTo(Authority.create("SecureKeeper client CA " + label));
        String after = Certificates.fingerprint(state.clients().ca());
        state.setPolicy(state.policy().movedTo(before, after, false));
      }
    }
  }

  private void finish(OwnerState state) {
    Succession old = state.succession();
    if (this == SERVER_CA && old.nextServerCa() != null) {
      state.setServerCa(old.nextServerCa());
      state.setSuccession(new Succession(null, old.nextOwnerSeed(), old.formerOwnerKeys()));
    } else if (this == OWNER_KEY && old.nextOwnerSeed() != null) {
      List<String> former =
          Stream.concat(old.formerOwnerKeys().stream(), Stream.of(hex(state.ownerKey()))).toList();
      state.setOwnerSeed(old.nextOwnerSeed());
      state.setSuccession(new Succession(old.nextServerCa(), null, former));
    } else {
      state.clients().endHandover(Instant.now());
    }
  }

  /** Nothing tells the owner which server CAs a client trusts. */
  private List<String> behind(OwnerFolder folder, OwnerState state) throws IOException {
    if (this != OWNER_KEY) {
      return this == CLIENT_CA ? state.clients().onlyUnderPreviousCa(Instant.now()) : List.of();
    }
    List<String> behind = new ArrayList<>();
    for (String replica : state.roster().names()) {
      Attested attested = folder.sightings().of(replica).attested();
      if (attested == null || !hex(state.ownerKeys().get(0)).equals(attested.ownerKey())) {
        behind.add(replica);
      }
    }
    return behind;
  }

  static String hex(OwnerKey key) {
    return HexFormat.of().formatHex(key.publicKey());
  }
}
