package org.securekeeper.admin.owner;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.owner.LedgerSightings.Seen;
import org.securekeeper.server.provision.Statement;

/**
 * The ledger's part of {@link ClusterStatus}. What is not known is null.
 *
 * @param mode {@code off}, {@code enabling}, {@code on} or {@code disabling}
 * @param lowestWritingSerial no bundle before this one can write
 * @param awaitsOwner whether a leader has asked for the next generation and not got it
 */
public record LedgerStatus(
    String mode,
    @Nullable Long generation,
    @Nullable Long committedHeight,
    @Nullable Long lowestWritingSerial,
    List<Seat> seats,
    boolean standingOrder,
    boolean awaitsOwner) {
  public LedgerStatus {}

  /** A ledger whose endorsements count, and the replica that last said that it runs it. */
  public record Seat(long server, String ledger, @Nullable String replica) {
    public Seat {}
  }

  static LedgerStatus of(OwnerFolder folder, OwnerState state) throws IOException {
    LedgerSetting ledger = state.ledger();
    LedgerSightings sightings = new LedgerSightings(folder, state);
    Map<UUID, String> runners = new HashMap<>();
    boolean on = ledger.mode() == LedgerSetting.Mode.ON;
    for (String replica : state.roster().names()) {
      sightings.of(replica).ifPresent(seen -> runners.put(seen.statement().ledger(), replica));
    }
    Optional<Statement> newest = sightings.witness().map(Seen::statement);
    List<Seat> seats = new ArrayList<>();
    for (Statement.Seat seat : newest.map(Statement::seats).orElse(List.of())) {
      seats.add(new Seat(seat.server(), seat.ledger().toString(), runners.get(seat.ledger())));
    }
    return new LedgerStatus(
        ledger.mode().name().toLowerCase(Locale.ROOT),
        on ? ledger.generations() : null,
        newest.map(it -> it.committed().height()).orElse(null),
        newest.map(Statement::cutoff).orElse(null),
        seats,
        ledger.standingOrder(),
        on && sightings.candidate().isPresent());
  }
}
