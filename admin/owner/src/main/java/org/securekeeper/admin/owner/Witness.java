package org.securekeeper.admin.owner;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.securekeeper.server.provision.Note;
import org.securekeeper.server.provision.Statement;

/**
 * An attestation service as a witness. It needs only the keys, so a standby whose folder is behind
 * is as good a witness as any. The model check has these rules too.
 */
final class Witness {
  private final LedgerStore store;

  Witness(LedgerStore store) {
    this.store = store;
  }

  /**
   * Takes what a replica shows, and returns this witness's signed note once that is on the disk.
   *
   * @param others signed notes; one that is closed closes its generation here too
   */
  byte[] answer(Optional<Statement> statement, List<byte[]> others) throws IOException {
    Optional<Statement> genuine = statement.filter(store.keys()::vouchesFor);
    Note own = store.remember(note -> genuine.map(it -> raised(note, it)).orElse(note));
    for (Note other : new WitnessRoll(store).hear(others, own.witness())) {
      if (other.closed()) {
        own = close(other.number(), other.generation());
      }
    }
    return store.keys().sign(own);
  }

  /** From now on, no head of this generation or an earlier one is acknowledged here. */
  Note close(long number, UUID generation) throws IOException {
    return store.remember(
        before -> {
          Note in = entered(before, number, generation);
          return in.closed() || !in.generation().equals(generation)
              ? in
              : new Note(in.witness(), number, generation, in.height(), in.hash(), true);
        });
  }

  private static Note raised(Note before, Statement statement) {
    Note in = entered(before, statement.number(), statement.generation());
    Statement.Point head = statement.committed();
    boolean open = in.number() > 0 && !in.closed();
    return open && in.generation().equals(statement.generation()) && head.height() > in.height()
        ? new Note(in.witness(), in.number(), in.generation(), head.height(), head.hash(), false)
        : in;
  }

  /** Only the owner founds a later generation, so word of one ends those before it. */
  private static Note entered(Note before, long number, UUID generation) {
    return number > before.number()
        ? Note.withoutHead(before.witness(), number, generation)
        : before;
  }
}
