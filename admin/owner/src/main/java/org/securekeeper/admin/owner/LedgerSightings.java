package org.securekeeper.admin.owner;

import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.server.provision.LedgerDate;
import org.securekeeper.server.provision.LedgerReport;
import org.securekeeper.server.provision.LedgerReport.State;
import org.securekeeper.server.provision.Note;
import org.securekeeper.server.provision.Statement;
import org.securekeeper.server.provision.Statement.Seat;

/**
 * What was last heard of each replica's ledger, and the highest committed head that any has proved.
 * A statement is checked whenever it is read.
 */
final class LedgerSightings {
  /** Folders that are in use have the record under this name. */
  private static final String LAST_SEEN = "ledger.witness";

  private static final int FORMAT = 1;
  private static final Duration PRECISION = Duration.ofSeconds(5);

  /**
   * @param since when this ledger was first seen in this state
   * @param serial of the bundle that the replica said it held
   * @param seats those that a candidate asks for
   * @param online whether the report came to the service, and not in a file
   */
  record Seen(
      long at,
      long since,
      long serial,
      State state,
      Statement statement,
      List<Seat> seats,
      boolean online) {
    /** A replica that has not seen the last founding yet asks for one that it already has. */
    boolean isCandidate(LedgerSetting ledger) {
      return state == State.CANDIDATE && serial >= ledger.since();
    }

    boolean hasLasted(Duration span) {
      return at - since >= span.toMillis();
    }
  }

  /** The place of a committed head in the history of all generations. */
  record Mark(long number, long height, UUID generation) {
    static final Mark NONE = new Mark(0, -1, Statement.NO_GENERATION);

    static Mark of(Statement statement) {
      return new Mark(statement.number(), statement.committed().height(), statement.generation());
    }

    static Mark of(LedgerDate date) {
      return new Mark(date.number(), date.height(), date.generation());
    }

    boolean isPast(Mark other) {
      return number == other.number ? height > other.height : number > other.number;
    }

    /** If so, the owner's folder is an old backup, and its generation has a successor already. */
    boolean isNewsTo(LedgerSetting ledger) {
      return number >= ledger.generations() && !generation.equals(ledger.generation());
    }
  }

  private final LedgerStore store;

  LedgerSightings(LedgerStore store) {
    this.store = store;
  }

  LedgerSightings(OwnerFolder folder, OwnerState owner) {
    this(new FolderLedgerStore(folder, owner));
  }

  Optional<Seen> of(String replica) throws IOException {
    return read(replica + ".ledger");
  }

  /** The report with the highest committed head, if that is of the generation in force. */
  Optional<Seen> lastSeen() throws IOException {
    return read(LAST_SEEN).filter(seen -> store.setting().governs(seen.statement));
  }

  /** The replica that asks for the next generation, unless another has served since. */
  Optional<Map.Entry<String, Seen>> candidate() throws IOException {
    return all().entrySet().stream()
        .filter(it -> it.getValue().state != State.WAITING)
        .max(Comparator.comparingLong(it -> it.getValue().at))
        .filter(it -> it.getValue().isCandidate(store.setting()));
  }

  Map<String, Seen> all() throws IOException {
    Map<String, Seen> all = new LinkedHashMap<>();
    for (String replica : store.replicas()) {
      of(replica).ifPresent(seen -> all.put(replica, seen));
    }
    return all;
  }

  /** Empty if the report holds no statement that one of the cluster's enclaves made. */
  Optional<Seen> record(String replica, long serial, LedgerReport report, boolean online)
      throws IOException {
    Optional<Statement> genuine = report.statement().filter(store.keys()::vouchesFor);
    if (genuine.isEmpty()) {
      store.write(replica + ".ledger", new byte[0]);
      return Optional.empty();
    }
    Statement statement = genuine.get();
    long now = store.now();
    Optional<Seen> before =
        of(replica)
            .filter(it -> it.state == report.state() && it.serial == serial)
            .filter(it -> it.statement.ledger().equals(statement.ledger()));
    long since = before.map(Seen::since).orElse(now);
    Seen seen = new Seen(now, since, serial, report.state(), statement, report.seats(), online);
    boolean same =
        before
            .filter(it -> Arrays.equals(it.statement.signed(), statement.signed()))
            .filter(it -> it.seats.equals(seen.seats))
            .isPresent();
    if (!same || now - before.orElseThrow().at > PRECISION.toMillis()) {
      write(replica + ".ledger", seen);
    }
    if (statement.number() > 0 && Mark.of(statement).isPast(reported())) {
      store.locked(() -> raise(seen));
    }
    return Optional.of(seen);
  }

  /** The highest head that a report or a witness has shown, whatever its generation. */
  Mark highest() throws IOException {
    Mark highest = reported();
    for (Note note : new WitnessRoll(store).notes()) {
      Mark mark = new Mark(note.number(), note.height(), note.generation());
      highest = mark.isPast(highest) ? mark : highest;
    }
    return highest;
  }

  private Mark reported() throws IOException {
    return read(LAST_SEEN).map(seen -> Mark.of(seen.statement)).orElse(Mark.NONE);
  }

  /** Does not ask which generation is in force: a slow request would put an older one back. */
  private boolean raise(Seen seen) throws IOException {
    boolean higher = Mark.of(seen.statement).isPast(reported());
    if (higher) {
      write(LAST_SEEN, seen);
    }
    return higher;
  }

  void write(String name, Seen seen) throws IOException {
    FieldWriter out = new FieldWriter().i32(FORMAT).i64(seen.at).i64(seen.since).i64(seen.serial);
    out.string(seen.state.name()).bytes(seen.statement.signed());
    out.list(seen.seats, (to, seat) -> seat.write(to)).i32(seen.online ? 1 : 0);
    store.write(name, out.toBytes());
  }

  private Optional<Seen> read(String name) throws IOException {
    try {
      FieldReader in = new FieldReader(store.read(name));
      return in.i32() != FORMAT
          ? Optional.empty()
          : Optional.of(
                  new Seen(
                      in.i64(),
                      in.i64(),
                      in.i64(),
                      State.valueOf(in.string()),
                      Statement.decode(in.bytes()),
                      in.remaining() == 0 ? List.of() : in.list(Seat::read),
                      in.remaining() > 0 && in.i32() != 0))
              .filter(seen -> store.keys().vouchesFor(seen.statement));
    } catch (ProtocolException | IllegalArgumentException missingOrDamaged) {
      return Optional.empty();
    }
  }
}
