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
import java.util.UUID;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.server.provision.LedgerReport;
import org.securekeeper.server.provision.LedgerReport.State;
import org.securekeeper.server.provision.Statement;

/**
 * What was last heard of each replica's ledger, and the witness: the highest committed head that
 * any has proved. A statement is checked whenever it is read.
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

  /** The place of a committed head in the history of all generations. */
  record Mark(long number, long height, UUID generation) {
    static final Mark NONE = new Mark(0, -1, Statement.NO_GENERATION);

    static Mark of(Statement statement) {
      return new Mark(statement.number(), statement.committed().height(), statement.generation());
    }

    boolean isPast(Mark other) {
      return number == other.number ? height > other.height : number > other.number;
    }

    /** If so, the owner's folder is an old backup, and its generation has a successor already. */
    boolean isNewsTo(LedgerSetting ledger) {
      return number >= ledger.generations() && !generation.equals(ledger.generation());
    }
  }

  private final OwnerFolder folder;
  private final Sightings files;
  private final OwnerState owner;

  LedgerSightings(OwnerFolder folder, OwnerState owner) {
    this.folder = folder;
    this.files = folder.sightings();
    this.owner = owner;
  }

  Optional<Seen> of(String replica) throws IOException {
    return read(replica + ".ledger");
  }

  /** Empty unless it is of the generation in force. */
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
    if (statement.number() > 0 && Mark.of(statement).isPast(witnessed())) {
      folder.locked(() -> raiseWitness(seen));
    }
    return Optional.of(seen);
  }

  /** The witness's place, whatever its generation. */
  Mark witnessed() throws IOException {
    return read(WITNESS).map(seen -> Mark.of(seen.statement)).orElse(Mark.NONE);
  }

  /** Does not ask which generation is in force: a slow request would put an older one back. */
  private boolean raiseWitness(Seen seen) throws IOException {
    boolean higher = Mark.of(seen.statement).isPast(witnessed());
    if (higher) {
      write(WITNESS, seen);
    }
    return higher;
  }

  void write(String name, Seen seen) throws IOException {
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
