package org.securekeeper.server.ledger;

import static org.securekeeper.server.ledger.SimulatedZooKeeper.BIRTH;
import static org.securekeeper.server.ledger.SimulatedZooKeeper.RECORD;

import org.securekeeper.base.FieldWriter;

/** A replica's one client. It connects with a new session, and then makes one write at a time. */
final class SimulatedClient {
  /** A ticket that no ledger can open changes nothing, and is hashed like any other. */
  private static final byte[] WRITE = new FieldWriter().i32(1).i32(0).i32(0).i32(0).toBytes();

  private static final byte[] HEAD = new FieldWriter().i32(0).toBytes();

  /** Stand for the 900,000 events of a large multi under many recursive watchers. */
  private static final int EVENTS = 66;

  private static final byte[] EVENT =
      new FieldWriter().i32(4).i32(1).raw(new byte[1 << 20]).toBytes();

  private final SimulatedReplica replica;
  private final Simulation world;
  private Term connectedIn;
  private long generation;
  private boolean isAttached;
  private Entry sent;
  private Question reply;
  private boolean firesWatches;

  int missingEvents;
  long acknowledged;

  SimulatedClient(SimulatedReplica replica, Simulation world) {
    this.replica = replica;
    this.world = world;
  }

  boolean isIdle() {
    return sent == null;
  }

  void write(boolean withEvents) {
    step();
    SimulatedZooKeeper.Reign leader = replica.zooKeeper.leader();
    if (!replica.serves() || leader == null || sent != null) {
      return;
    }
    firesWatches = withEvents;
    if (connectedIn == null) {
      connectedIn = replica.zooKeeper.term;
      generation = replica.founding.number();
    }
    if (!isAttached) {
      sent = leader.submit(++world.lastSession, BIRTH, new byte[0]);
    } else if (leader.admits(generation)) {
      sent = leader.submit(0, RECORD, WRITE);
      world.chronicle.admitted(sent, generation);
    }
  }

  void applied(Entry entry) {
    Feed feed = replica.journal.joined();
    if (entry.equals(sent) && feed == null) {
      disconnect();
    } else if (entry.equals(sent)) {
      Question event = firesWatches ? new Question(0, EVENT, () -> missingEvents--, feed) : null;
      for (int i = 0; firesWatches && i < EVENTS; i++) {
        missingEvents++;
        feed.ask(event);
      }
      reply = new Question(0, HEAD, () -> {}, feed);
      feed.ask(reply);
      feed.drain();
    }
  }

  /** A voucher counts only in the generation of the client's connection. */
  void step() {
    if (!replica.serves()
        || replica.zooKeeper.term != connectedIn
        || replica.founding.number() != generation
        || (reply != null && reply.feed != replica.journal.joined())) {
      disconnect();
    } else if (reply != null && reply.frame() != null) {
      world.chronicle.acknowledged(sent, generation, reply.frame().getLong(2 * Integer.BYTES));
      acknowledged++;
      isAttached = true;
      sent = null;
      reply = null;
    }
  }

  private void disconnect() {
    connectedIn = null;
    isAttached = false;
    sent = null;
    reply = null;
  }
}
