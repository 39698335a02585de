package org.securekeeper.server.ledger;

import static org.securekeeper.server.ledger.Simulation.require;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Statement;

/** What ZooKeeper has committed and clients have seen, and the rules of safety over that. */
final class Chronicle {
  /** Where a ledger that has missed nothing stands. */
  private record Place(long height, long zxid) {}

  private final MessageDigest sha256;
  private final NavigableMap<Long, Entry> committed = new TreeMap<>();
  private final Map<ByteBuffer, Place> places = new HashMap<>();

  /** The latest hash of each chain that has grown from a planted tree. */
  private final List<byte[]> heads = new ArrayList<>();

  private final Map<Entry, Long> generationOfWrite = new HashMap<>();
  private final Map<Long, Long> highestSeen = new HashMap<>();
  private final Map<Long, Founding> successors = new HashMap<>();
  private Founding last = Founding.PAUSED;
  private boolean byAPerson;

  Chronicle() throws NoSuchAlgorithmException {
    sha256 = MessageDigest.getInstance("SHA-256");
  }

  void admitted(Entry write, long generation) {
    generationOfWrite.put(write, generation);
  }

  void committed(Entry entry) {
    if (committed.putIfAbsent(entry.zxid(), entry) == null) {
      require(committed.lastKey() == entry.zxid(), "the model of ZooKeeper has forked");
      heads.replaceAll(head -> extend(head, entry));
      requireInItsGeneration(entry);
    }
  }

  /** A ledger has exactly ZooKeeper's committed transactions since its tree was planted. */
  void stated(Statement statement) {
    Statement.Point base = statement.committed();
    if (statement.number() == 0
        && places.putIfAbsent(ByteBuffer.wrap(base.hash()), new Place(0, base.zxid())) == null) {
      byte[] head = base.hash();
      for (Entry entry : committed.tailMap(base.zxid(), false).values()) {
        head = extend(head, entry);
      }
      heads.add(head);
    }
    Statement.Point head = statement.head();
    require(
        new Place(head.height(), head.zxid()).equals(places.get(ByteBuffer.wrap(head.hash()))),
        "a ledger's chain is not ZooKeeper's history");
  }

  void acknowledged(Entry entry, long generation, long height) {
    require(
        entry.equals(committed.get(entry.zxid())), "a write was acknowledged and not committed");
    highestSeen.merge(generation, height, Math::max);
    requireNoLoss(generation);
  }

  void founded(Founding founding, boolean decidedByAPerson) {
    long parent = last.number();
    successors.put(parent, founding);
    last = founding;
    byAPerson = decidedByAPerson;
    requireNoLoss(parent);
    committed.tailMap(startOf(founding), false).values().forEach(this::requireInItsGeneration);
  }

  /** No client may hear that its session has ended while its ephemerals are still there. */
  void serves(long generation, Set<Long> sessions) {
    Founding founding = last.number() == generation ? last : Founding.PAUSED;
    for (Entry entry :
        founding.recovered()
            ? committed.headMap(startOf(founding), true).values()
            : List.<Entry>of()) {
      require(
          !sessions.contains(ByteBuffer.wrap(entry.bytes()).getLong(2 * Long.BYTES)),
          "a replica serves while a session from before the recovery is in its tree");
    }
  }

  private void requireNoLoss(long generation) {
    Founding next = successors.get(generation);
    require(
        next == null
            || next.recovered()
            || highestSeen.getOrDefault(generation, 0L) <= next.height(),
        "a generation was founded below an acknowledged write");
  }

  /** Beyond the founding the write's ticket is void, so the tree and the ledger would differ. */
  private void requireInItsGeneration(Entry entry) {
    Founding next = successors.get(generationOfWrite.getOrDefault(entry, -1L));
    require(
        next == null || byAPerson || entry.zxid() <= startOf(next),
        "a write of one generation was logged in the next");
  }

  private long startOf(Founding founding) {
    return places.get(ByteBuffer.wrap(founding.hash())).zxid;
  }

  private byte[] extend(byte[] head, Entry entry) {
    sha256.update(head);
    byte[] next = sha256.digest(entry.bytes());
    places.put(
        ByteBuffer.wrap(next),
        new Place(places.get(ByteBuffer.wrap(head)).height + 1, entry.zxid()));
    return next;
  }
}
