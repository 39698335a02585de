package org.securekeeper.server.ledger;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.server.monitor.SparingLog;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Statement;
import org.securekeeper.server.provision.Statement.Seat;

/**
 * What a replica keeps on disk for its next ledger: an export, and the resignations which prove
 * that a stop lost nothing. A write that fails is tried again. One thread at a time.
 */
final class Shelf {
  static final String EXPORT = "export";
  private static final String RESIGNATIONS = "resignations";
  private static final String ROOM = "room";

  private static final SparingLog TROUBLE = new SparingLog(Shelf.class);
  private static final int KEPT = 64;
  private static final int BATCH = 4096;
  private static final int RESIGNATION_BYTES = 72;

  /** "SKR1". */
  private static final int MAGIC = 0x534b5231;

  /** Holds the resignations. A file system that compresses would keep no blocks for zeros. */
  private static final byte[] FILLER = filler(8 << 10);

  /** After a crash, all entries since the last export must fit a ledger's queue. */
  private static final long WEIGHT_BETWEEN_EXPORTS = 16 << 20;

  private static final long BETWEEN_FAILED_WRITES = 5_000;

  /** When one of these changes, a new export is due. */
  private record Saved(UUID ledger, long number, List<Seat> seats, long snapshot, long stretch) {}

  private final Disk disk;
  private final Map<UUID, byte[]> resignations = new LinkedHashMap<>();
  private final Spell roomTried = new Spell();
  private final Spell exportTried = new Spell();
  private boolean resignationsUnsaved;
  private @Nullable Statement shelved;
  private @Nullable Saved saved;
  private @Nullable Saved tried;

  Shelf(Disk disk) {
    this.disk = disk;
    if (disk.has(RESIGNATIONS)) {
      try (DataInputStream file = disk.open(RESIGNATIONS)) {
        decode(file.readAllBytes()).forEach(each -> resignations.put(ledgerOf(each), each));
      } catch (IOException e) {
        TROUBLE.warn(
            "Cannot read the ledger's resignations, so the last stop may look like a crash: {}",
            e.toString());
      }
    }
  }

  /** Orders states by their use under this founding. Those of one generation are worth the same. */
  static Comparator<Statement> worth(Founding founding) {
    return Comparator.<Statement>comparingInt(state -> nearness(state, founding))
        .thenComparingLong(Statement::number)
        .thenComparingLong(state -> state.number() == 0 ? state.committed().zxid() : 0);
  }

  /** What the export holds, once this process has read or written it. */
  @Nullable Statement shelved() {
    return shelved;
  }

  boolean hasExport() {
    return disk.has(EXPORT);
  }

  Feed load(LedgerEnclave ledger, Runnable onNewHead) throws IOException {
    try (DataInputStream in = disk.open(EXPORT)) {
      Feed feed = ExportFile.load(in, ledger, onNewHead);
      shelved = feed.view().statement();
      return feed;
    }
  }

  /**
   * Saves after each snapshot, so that purging never takes a log that the export needs.
   *
   * @return false if it is due and cannot be written
   */
  boolean saveIfDue(Feed feed, Feed.View view, Founding founding, long now) {
    Statement state = view.statement();
    Saved due =
        new Saved(
            state.ledger(),
            state.number(),
            state.seats(),
            disk.lastSnapshot(),
            view.weight() / WEIGHT_BETWEEN_EXPORTS);
    if (due.equals(saved) && hasExport()) {
      return true;
    }
    if (!due.equals(tried)) {
      tried = due;
      exportTried.end();
    }
    if (exportTried.restartIfPast(now, BETWEEN_FAILED_WRITES) && save(feed, view, founding)) {
      saved = due;
      exportTried.end();
      return true;
    }
    return false;
  }

  /** Replaces the export, unless that is worth more. Returns false if it cannot be written. */
  boolean save(Feed feed, Feed.View view, Founding founding) {
    Statement state = view.statement();
    if (shelved != null
        ? worth(founding).compare(shelved, state) > 0 && hasExport()
        : state.number() == 0 && !founding.isPaused() && hasExport()) {
      return true;
    }
    try {
      disk.write(EXPORT, out -> ExportFile.write(feed, out));
      shelved = state;
      return true;
    } catch (IOException e) {
      TROUBLE.warn("Cannot save the ledger, which the next start may need: {}", e.toString());
      return false;
    }
  }

  void deleteExport() {
    try {
      disk.delete(EXPORT);
      shelved = null;
    } catch (IOException e) {
      TROUBLE.warn("Cannot delete the ledger's outdated export: {}", e.toString());
    }
  }

  /** Whether ZooKeeper's log may have all that came after this state. */
  boolean mayLeadOn(Statement state) {
    try {
      return state.head().zxid() >= Jump.last(disk);
    } catch (IOException e) {
      return true; // The replay says why not.
    }
  }

  boolean replay(Feed feed, long goal) {
    AtomicInteger count = new AtomicInteger();
    Predicate<Entry> append =
        entry -> {
          feed.append(entry);
          if (count.incrementAndGet() % BATCH == 0) {
            feed.drain();
          }
          return true;
        };
    try {
      boolean whole = LogReplay.read(disk, Jump.last(disk), feed.lastZxid(), goal, append);
      if (whole) {
        feed.skipTo(goal);
      }
      return whole;
    } catch (IOException e) {
      TROUBLE.warn("The ledger cannot read ZooKeeper's log: {}", e.toString());
      return false;
    }
  }

  /**
   * Returns how to bring a feed of the export over a hole in the log, if it is of use under this
   * founding, and these peers' logs and the own can fill that.
   */
  @Nullable Consumer<Feed> bridge(Founding founding, List<Stretch.Log> ofPeers) {
    Statement state = shelved;
    if (state == null || nearness(state, founding) == 0 || mayLeadOn(state)) {
      return null;
    }
    List<Stretch.Log> logs = new ArrayList<>(ofPeers);
    logs.add(0, (after, goal) -> Stretch.of(disk, after, goal));
    try {
      long jump = Jump.last(disk);
      List<Entry> entries = Stretch.join(logs, state.head().zxid(), jump);
      return entries == null
          ? null
          : feed -> {
            entries.stream().filter(it -> it.zxid() > feed.lastZxid()).forEach(feed::append);
            feed.skipTo(jump);
          };
    } catch (IOException e) {
      TROUBLE.warn("The ledger cannot read ZooKeeper's log: {}", e.toString());
      return null;
    }
  }

  /** What ZooKeeper's log has after one zxid, up to another. */
  List<Entry> logged(long after, long last) {
    List<Entry> entries = new ArrayList<>();
    try {
      disk.readLog(
          after, entry -> entry.zxid() <= after || (entry.zxid() <= last && entries.add(entry)));
    } catch (IOException e) {
      TROUBLE.warn("The ledger cannot read ZooKeeper's log: {}", e.toString());
    }
    return entries;
  }

  List<byte[]> resignations() {
    return List.copyOf(resignations.values());
  }

  Set<UUID> resigned() {
    return Set.copyOf(resignations.keySet());
  }

  /** Past the limit, the oldest goes that no seat needs. */
  void keep(byte[] resignation, Predicate<UUID> seated) {
    if (resignations.putIfAbsent(ledgerOf(resignation), resignation) != null) {
      return;
    }
    if (resignations.size() > KEPT) {
      resignations.keySet().stream()
          .filter(seated.negate())
          .findFirst()
          .ifPresent(resignations::remove);
    }
    resignationsUnsaved = true;
    saveResignations();
  }

  /** Sets room aside for a stop on a full disk, and writes what could not be written before. */
  void keepRoom(long now) {
    if (roomTried.restartIfPast(now, BETWEEN_FAILED_WRITES)) {
      saveResignations();
      try {
        if (!disk.has(ROOM)) {
          disk.write(ROOM, out -> out.write(FILLER));
        }
      } catch (IOException e) {
        TROUBLE.warn("Cannot set room aside for the ledger's resignation: {}", e.toString());
      }
    }
  }

  /** For the end of the process. */
  void saveResignationsInRoom() {
    try {
      if (resignationsUnsaved) {
        disk.writeOver(ROOM, RESIGNATIONS, encode(resignations.values()));
        resignationsUnsaved = false;
      }
    } catch (IOException e) {
      TROUBLE.warn("The ledger's resignation is lost, so this counts as a crash: {}", e.toString());
    }
  }

  static byte[] readResignation(FieldReader in) throws ProtocolException {
    byte[] resignation = in.bytes();
    if (resignation.length != RESIGNATION_BYTES) {
      throw new ProtocolException("a resignation has the wrong length");
    }
    return resignation;
  }

  static UUID ledgerOf(byte[] resignation) {
    ByteBuffer in = ByteBuffer.wrap(resignation);
    return new UUID(in.getLong(), in.getLong());
  }

  private void saveResignations() {
    try {
      if (resignationsUnsaved) {
        disk.write(RESIGNATIONS, out -> out.write(encode(resignations.values())));
        resignationsUnsaved = false;
      }
    } catch (IOException e) {
      TROUBLE.warn("Cannot save the ledger's resignations yet: {}", e.toString());
    }
  }

  static byte[] encode(Collection<byte[]> resignations) {
    return new FieldWriter().i32(MAGIC).list(resignations, FieldWriter::bytes).toBytes();
  }

  static List<byte[]> decode(byte[] file) throws ProtocolException {
    FieldReader in = new FieldReader(file);
    if (in.i32() != MAGIC) {
      throw new ProtocolException("it is of another kind, or of a later release");
    }
    return in.list(Shelf::readResignation);
  }

  /** 2 in the founding's generation, 1 in that which it starts from, and else 0. */
  private static int nearness(Statement state, Founding founding) {
    if (state.number() == 0) {
      return Arrays.equals(state.committed().hash(), founding.hash()) ? 1 : 0;
    } else if (state.generation().equals(founding.generation())) {
      return 2;
    }
    return state.generation().equals(founding.parent()) ? 1 : 0;
  }

  private static byte[] filler(int length) {
    byte[] filler = new byte[length];
    new Random(0).nextBytes(filler);
    return filler;
  }
}
