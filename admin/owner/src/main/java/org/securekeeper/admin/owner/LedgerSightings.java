package org.securekeeper.admin.owner;

import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.server.provision.LedgerReport;
import org.securekeeper.server.provision.LedgerReport.State;
import org.securekeeper.server.provision.Statement;

/**
 * What was last heard of each replica's ledger, and the witness: the highest committed head that
 * any has proved in this generation. A statement is checked whenever it is read.
 */
final class LedgerSightings {
  private static final String WITNESS = "ledger.witness";
  private static final int FORMAT = 1;
  private static final Duration PRECISION = Duration.ofSeconds(5);

  /**
   * Times are in milliseconds.
   *
   * @param since when this ledger was first seen in this state
   * @param serial of the bundle that the replica said it held
   */
  record Seen(long at, long since, long serial, State state, Statement statement) {
    /** A replica that has not seen the last founding yet asks for one that it already has. */
    boolean isCandidate(LedgerSetting ledger) {
      return state == State.CANDIDATE && serial >= ledger.since();
    }
  }

  private final Sightings files;
  private final OwnerState owner;

  LedgerSightings(OwnerFolder folder, OwnerState owner) {
    this.files = folder.sightings();
    this.owner = owner;
  }

  Optional<Seen> of(String replica) throws IOException {
    return read(replica + ".ledger");
  }

  Optional<Seen> witness() throws IOException {
    return read(WITNESS).filter(seen -> owner.ledger().governs(seen.statement));
  }

  /** The replica that asks for the next generation, unless another has served since. */
  Optional<Map.Entry<String, Seen>> candidate() throws IOException {
    Map<String, Seen> all = new HashMap<>();
    for (String replica : owner.roster().names()) {
      of(replica).ifPresent(seen -> all.put(replica, seen));
    }
    return all.entrySet().stream()
        .filter(it -> it.getValue().state != State.WAITING)
        .max(Comparator.comparingLong(it -> it.getValue().at))
        .filter(it -> it.getValue().isCandidate(owner.ledger()));
  }

  /** Empty if the report holds no statement that one of the cluster's enclaves made. */
  Optional<Seen> record(String replica, long serial, LedgerReport report) throws IOException {
    Optional<Statement> genuine = report.statement().filter(owner.keyset()::vouchesFor);
    if (genuine.isEmpty()) {
      files.delete(replica + ".ledger");
      return Optional.empty();
    }
    Statement statement = genuine.get();
    long now = Instant.now().toEpochMilli();
    Optional<Seen> before =
        of(replica)
            .filter(it -> it.state == report.state() && it.serial == serial)
            .filter(it -> it.statement.ledger().equals(statement.ledger()));
    Seen seen =
        new Seen(now, before.map(Seen::since).orElse(now), serial, report.state(), statement);
    boolean same =
        before.filter(it -> Arrays.equals(it.statement.signed(), statement.signed())).isPresent();
    if (!same || now - before.orElseThrow().at > PRECISION.toMillis()) {
      write(replica + ".ledger", seen);
    }
    synchronized (LedgerSightings.class) {
      if (owner.ledger().governs(statement) && statement.committed().height() > witnessedHeight()) {
        write(WITNESS, seen);
      }
    }
    return Optional.of(seen);
  }

  /** Below every height if nothing was witnessed in this generation. */
  long witnessedHeight() throws IOException {
    return witness().map(seen -> seen.statement.committed().height()).orElse(-1L);
  }

  private void write(String name, Seen seen) throws IOException {
    FieldWriter out = new FieldWriter().i32(FORMAT).i64(seen.at).i64(seen.since).i64(seen.serial);
    out.string(seen.state.name()).bytes(seen.statement.signed());
    files.write(name, HexFormat.of().formatHex(out.toBytes()));
  }

  private Optional<Seen> read(String name) throws IOException {
    try {
      FieldReader in =
          new FieldReader(HexFormat.of().parseHex(files.text(name).orElse("").strip()));
      return in.i32() != FORMAT
          ? Optional.empty()
          : Optional.of(
                  new Seen(
                      in.i64(),
                      in.i64(),
                      in.i64(),
                      State.valueOf(in.string()),
                      Statement.decode(in.bytes())))
              .filter(seen -> owner.keyset().vouchesFor(seen.statement));
    } catch (ProtocolException | IllegalArgumentException missingOrDamaged) {
      return Optional.empty();
    }
  }
}
