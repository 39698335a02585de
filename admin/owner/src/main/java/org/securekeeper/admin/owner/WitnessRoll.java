package org.securekeeper.admin.owner;

import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Note;
import org.securekeeper.server.provision.Statement;

/**
 * The cluster's other witnesses, each with the last note that a replica has passed on. A standby
 * joins the roll by answering a replica, and leaves it only when a person says that it is lost.
 */
final class WitnessRoll {
  private static final String RECORD = "witnesses";
  private static final Duration PRECISION = Duration.ofSeconds(10);
  private static final Duration SILENCE = Duration.ofSeconds(30);

  private record Entry(long at, Note note) {}

  private final LedgerStore store;

  WitnessRoll(LedgerStore store) {
    this.store = store;
  }

  /** Keeps, and returns, those of these notes that another of the cluster's witnesses has made. */
  List<Note> hear(List<byte[]> signed, UUID self) throws IOException {
    List<Note> heard = new ArrayList<>();
    for (byte[] each : signed) {
      Optional<Note> genuine = store.keys().open(each).filter(it -> !it.witness().equals(self));
      if (genuine.isPresent()) {
        Note note = genuine.get();
        heard.add(note);
        if (isNews(note, read().get(note.witness()))) {
          edit(all -> all.put(note.witness(), new Entry(store.now(), note)));
        }
      }
    }
    return heard;
  }

  /** The last note of each witness, this one's first. */
  List<Note> notes() throws IOException {
    List<Note> notes = new ArrayList<>(store.memory().stream().toList());
    read().values().forEach(entry -> notes.add(entry.note));
    return notes;
  }

  /** The witnesses of a generation that is founded now. */
  List<UUID> everyone() throws IOException {
    if (store.memory().isEmpty()) {
      store.remember(blank -> blank);
    }
    return notes().stream().map(Note::witness).distinct().sorted().toList();
  }

  /** The other witnesses that have not followed the closing of this generation. */
  List<UUID> awaited(Founding founding) throws IOException {
    List<UUID> open = new ArrayList<>(isClosed(founding) ? founding.witnesses() : List.of());
    closures(founding).forEach(note -> open.remove(note.witness()));
    return open;
  }

  /**
   * Whether no client has seen, or ever will, anything of this generation that the state lacks. A
   * write needs any one witness, so this needs them all.
   */
  boolean provesWhole(Founding founding, Statement state) throws IOException {
    List<Note> whole =
        closures(founding).stream()
            .filter(it -> it.height() <= state.committed().height())
            .toList();
    return !founding.witnesses().isEmpty()
        && state.generation().equals(founding.generation())
        && whole.stream().map(Note::witness).toList().containsAll(founding.witnesses());
  }

  boolean isClosed(Founding founding) throws IOException {
    return !founding.witnesses().isEmpty() && !closures(founding).isEmpty();
  }

  boolean isSilent(UUID witness) throws IOException {
    Entry last = read().get(witness);
    return last == null || store.now() - last.at > SILENCE.toMillis();
  }

  /** Returns whether any of them was on the roll. */
  boolean forget(Predicate<UUID> lost) throws IOException {
    boolean known = read().keySet().stream().anyMatch(lost);
    edit(all -> all.keySet().removeIf(lost));
    return known;
  }

  private List<Note> closures(Founding founding) throws IOException {
    return notes().stream()
        .filter(it -> it.closed() && it.generation().equals(founding.generation()))
        .toList();
  }

  /** A replica may pass on an older note than another has, which must not undo a closing. */
  private boolean isNews(Note note, @Nullable Entry known) {
    if (known == null || note.number() != known.note.number()) {
      return known == null || note.number() > known.note.number();
    }
    return note.closed() == known.note.closed()
        ? Math.abs(store.now() - known.at) > PRECISION.toMillis()
        : note.closed();
  }

  private void edit(Consumer<Map<UUID, Entry>> edit) throws IOException {
    store.locked(
        () -> {
          Map<UUID, Entry> all = read();
          edit.accept(all);
          FieldWriter out = new FieldWriter();
          out.list(all.values(), (to, it) -> to.i64(it.at).bytes(store.keys().sign(it.note)));
          store.write(RECORD, out.toBytes());
          return all;
        });
  }

  private Map<UUID, Entry> read() throws IOException {
    Map<UUID, Entry> all = new LinkedHashMap<>();
    try {
      FieldReader in = new FieldReader(store.read(RECORD));
      for (int left = in.i32(); left > 0; left--) {
        long at = in.i64();
        store.keys().open(in.bytes()).ifPresent(it -> all.put(it.witness(), new Entry(at, it)));
      }
    } catch (ProtocolException missingOrDamaged) {
      // Each witness that lives is heard again within seconds.
    }
    return all;
  }
}
