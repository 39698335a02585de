package org.securekeeper.admin.owner;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.owner.LedgerSightings.Seen;
import org.securekeeper.server.provision.Duty;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Note;
import org.securekeeper.server.provision.Statement;

/**
 * The ledger's part of {@link ClusterStatus}. What is not known is null.
 *
 * @param mode {@code off}, {@code enabling}, {@code on} or {@code disabling}
 * @param lowestWritingSerial no bundle before this one can write
 * @param awaitsOwner whether a leader has asked for the next generation and not got it
 * @param afterCrash {@code ask}, {@code witness} or {@code trust-hosts}, as it holds at present
 * @param witnesses those of the generation in force
 * @param fullness the nodes in percent of their limit, by the fullest replica's word
 */
public record LedgerStatus(
    String mode,
    @Nullable Long generation,
    @Nullable Long committedHeight,
    @Nullable Long lowestWritingSerial,
    List<Seat> seats,
    boolean standingOrder,
    boolean awaitsOwner,
    String afterCrash,
    List<Witness> witnesses,
    int fullness) {
  /** A service that needs no person has gone on by then, or cannot. */
  private static final Duration BY_ITSELF = Duration.ofSeconds(10);

  /** A ledger whose endorsements count, and the replica that last said that it runs it. */
  public record Seat(long server, String ledger, @Nullable String replica) {}

  /**
   * A service that each write may wait for.
   *
   * @param own whether its memory is in this folder
   * @param silent whether no replica has passed on a word of it for half a minute
   */
  public record Witness(String id, boolean own, boolean silent) {}

  static LedgerStatus of(OwnerFolder folder, OwnerState state) throws IOException {
    LedgerStore store = new FolderLedgerStore(folder, state);
    LedgerSetting ledger = state.ledger();
    LedgerSightings sightings = new LedgerSightings(store);
    Map<UUID, String> runners = new HashMap<>();
    sightings.all().forEach((replica, seen) -> runners.put(seen.statement().ledger(), replica));
    Optional<Statement> newest = sightings.lastSeen().map(Seen::statement);
    List<Seat> seats =
        newest.map(Statement::seats).orElse(List.of()).stream()
            .distinct()
            .map(it -> new Seat(it.server(), it.ledger().toString(), runners.get(it.ledger())))
            .toList();
    Founding founding = ledger.inForce();
    List<Witness> witnesses = new ArrayList<>();
    for (UUID id : founding.witnesses()) {
      boolean own = store.memory().map(Note::witness).equals(Optional.of(id));
      witnesses.add(new Witness(id.toString(), own, !own && new WitnessRoll(store).isSilent(id)));
    }
    boolean on = ledger.mode() == LedgerSetting.Mode.ON;
    AfterCrash holds = Objects.requireNonNullElse(ledger.afterCrash(), AfterCrash.ASK);
    if (!witnesses.isEmpty()) {
      holds = AfterCrash.WITNESS;
    } else if (on && holds == AfterCrash.WITNESS) {
      holds = AfterCrash.ASK;
    }
    int fullness = 0;
    for (String replica : on ? state.roster().names() : List.<String>of()) {
      fullness = Math.max(fullness, folder.sightings().of(replica).duty().fullness());
    }
    boolean asks = holds == AfterCrash.ASK || new Inheritance(store).isInDoubt();
    Duration patience = asks ? Duration.ZERO : BY_ITSELF;
    return new LedgerStatus(
        ledger.mode().name().toLowerCase(Locale.ROOT),
        on ? ledger.generations() : null,
        newest.map(it -> it.committed().height()).orElse(null),
        newest.map(Statement::cutoff).orElse(null),
        seats,
        ledger.afterCrash() == AfterCrash.TRUST_HOSTS,
        on && sightings.candidate().filter(it -> it.getValue().hasLasted(patience)).isPresent(),
        holds.toString(),
        witnesses,
        fullness);
  }

  /** What {@code status --check} fails on, a sentence each. */
  List<String> concerns() {
    List<String> concerns = new ArrayList<>();
    if (awaitsOwner) {
      concerns.add("The ledger waits for a decision. Run 'securekeeper ledger recover'.");
    }
    if (fullness >= Duty.NEARLY_FULL) {
      concerns.add(
          "The ledger has "
              + fullness
              + "% of the nodes that it may have, and at 100% every create fails. Delete some, or"
              + " raise securekeeper.ledgerMaxNodes on every replica.");
    }
    witnesses.stream()
        .filter(Witness::silent)
        .map(
            it ->
                ("Witness %s is silent, so a crash would need a person. Start its service or, if it"
                        + " is lost for good, run 'securekeeper ledger forget-witness %1$s'.")
                    .formatted(it.id))
        .forEach(concerns::add);
    return concerns;
  }
}
