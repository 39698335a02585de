package org.securekeeper.server.ledger;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.apache.zookeeper.server.Wakes;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.Op;
import org.securekeeper.server.monitor.Count;
import org.securekeeper.server.monitor.SparingLog;
import org.securekeeper.server.provision.Statement;
import org.securekeeper.server.provision.Statement.Seat;

/**
 * The one queue into a ledger that has a state. A question's place among the entries says which
 * moment it is about. No thread owns the queue: whoever needs a result passes all of it through the
 * enclave, so a busy replica makes few calls and an idle one wakes no thread. What the ledger has
 * no room for stays here until a commit has made some.
 */
final class Feed {
  private static final SparingLog LOG = new SparingLog(Feed.class);
  private static final int STEP_BYTES = 1 << 20;
  private static final int VOUCHER = 1;
  private static final int SESSION_IN_VOUCHER = 2 * Long.BYTES;
  private static final int HEAD_IN_ENDORSEMENT = 16;
  private static final int COMMITTED_IN_ENDORSEMENT = 56;
  private static final int FOR_WITNESSES = 3;
  private static final int DATE = 4;

  /** What an item costs a ledger, or this heap, besides its bytes. */
  private static final int OVERHEAD = 96;

  /** Of a ledger's 64 MiB. The rest is for vouchers, which are many times their questions' size. */
  private static final long ROOM_FOR_ENTRIES = 48 << 20;

  private static final long ROOM_FOR_QUESTIONS = 1 << 20;

  /** The kinds of what other ledgers say. */
  static final int ENDORSEMENT = 3;

  static final int RESIGNATION = 4;
  static final int STATEMENT = 5;
  static final int NOTE = 6;

  /** An entry that the ledger hashes at once, and runs only once it is released. */
  private static final int HOLD = 7;

  static final int RELEASE = 8;

  interface Item {
    int kind();

    byte[] bytes();

    default int weight() {
      return bytes().length + OVERHEAD;
    }
  }

  @SuppressWarnings("ArrayRecordComponent")
  record Heard(int kind, byte[] bytes) implements Item {}

  /** What the last step said. The cutoff is the one that the head leads to. */
  @SuppressWarnings("ArrayRecordComponent")
  record Progress(
      byte[] endorsement, long headZxid, long committedZxid, long cutoff, boolean diverged) {}

  /**
   * A ledger's state at one moment.
   *
   * @param seats the committed ones, and each later set
   * @param weight of all entries that the ledger has taken
   * @param isWhole false while entries wait here for room in it
   * @param hasWrites whether an entry that is not committed may be a client's write
   */
  record View(
      Statement statement,
      List<List<Seat>> seats,
      long weight,
      boolean isWhole,
      boolean hasWrites) {}

  /** Gets the entries that the ledger has not committed, and may call it in peace. */
  interface Inspection<T, E extends Exception> {
    T run(Collection<Entry> tail) throws E;
  }

  final LedgerEnclave ledger;
  volatile Consumer<byte[]> forWitnesses = statement -> {};

  /** While there is one, a commit is worth a step even if no question waits for it. */
  volatile @Nullable Runnable onStep;

  /** The ledger's word on the last of the service's nonces that it has committed, or no bytes. */
  volatile byte[] date = new byte[0];

  private final Runnable onNewHead;
  private final Queue<Item> queue = new ConcurrentLinkedQueue<>();
  private final Queue<Heard> heard = new ConcurrentLinkedQueue<>();
  private final AtomicInteger unanswered = new AtomicInteger();
  private final AtomicInteger newEntries = new AtomicInteger();
  private final Runnable drainIfDue = this::drainIfDue;
  private final ReentrantLock lock = new ReentrantLock();

  /** The first question that had no room, and all behind it. The ledger holds these entries. */
  private final ArrayDeque<Item> backlog = new ArrayDeque<>();

  private final ArrayDeque<Question> asked = new ArrayDeque<>();
  private final ArrayDeque<Entry> tail = new ArrayDeque<>();
  private volatile Progress progress;
  private volatile boolean wanted;
  private volatile boolean prompted;
  private volatile boolean withholds;
  private volatile @Nullable RuntimeException failure;
  private volatile long lastZxid;
  private long weight;
  private long tailWeight;
  private long askedWeight;

  /** Vouchers are for an earlier process, until one comes for this made-up session. */
  private @Nullable Long firstOwnSession;

  Feed(LedgerEnclave ledger, Runnable onNewHead) {
    this.ledger = ledger;
    this.onNewHead = onNewHead;
    progress = ledger.call(Op.STEP, input -> {}, this::read);
    lastZxid = progress.headZxid;
  }

  /** For a ledger that has taken these entries, and any questions, from an earlier process. */
  void inherit(List<Entry> uncommitted) {
    tail.addAll(uncommitted);
    tailWeight = uncommitted.stream().mapToLong(Entry::weight).sum();
    firstOwnSession = ThreadLocalRandom.current().nextLong();
    ask(new Question(firstOwnSession, new byte[Integer.BYTES], () -> {}, this));
  }

  Progress progress() {
    return progress;
  }

  /** Of the last entry that was queued. */
  long lastZxid() {
    return lastZxid;
  }

  /** No transaction lies between the last entry and this zxid. */
  void skipTo(long zxid) {
    lastZxid = zxid;
  }

  /** One thread at a time. */
  void append(Entry entry) {
    queue.add(entry);
    newEntries.incrementAndGet();
    lastZxid = entry.zxid();
  }

  void ask(Question question) {
    unanswered.incrementAndGet();
    queue.add(question);
  }

  void hear(int kind, byte[] message) {
    hear(new Heard(kind, message));
  }

  /** It overtakes what is held back, since it may bring the commit that makes room. */
  void hear(Heard message) {
    if (message.bytes.length > 0) {
      heard.add(message);
    }
  }

  /** Whether this zxid is committed, and no voucher waits for a witness. */
  boolean hasSettled(long zxid) {
    return progress.committedZxid >= zxid && !withholds;
  }

  boolean hasQuestions() {
    return unanswered.get() > 0;
  }

  /** Sees to it that all that is queued reaches the ledger. It never waits for another thread. */
  void drain() {
    wanted = true;
    serveWaiters();
  }

  /** The same at the end of this thread's batch, unless it could not yet bring anything about. */
  void drainSoon() {
    Wakes.afterwards(drainIfDue);
  }

  private void drainIfDue() {
    prompted = true;
    Wakes.batch(this::serveWaiters);
  }

  /**
   * A new entry needs endorsing. Questions are answered in their order, so one behind an open
   * question or an entry that is not committed can wait for what will free those.
   */
  private boolean isStepDue() {
    return newEntries.get() > 0
        || (hasQuestions() && tail.isEmpty() && asked.isEmpty())
        || ((hasQuestions() || onStep != null) && heard.stream().anyMatch(this::isNews));
  }

  /** Any but an endorsement of what is committed. */
  private boolean isNews(Heard message) {
    byte[] own = progress.endorsement;
    return message.kind != ENDORSEMENT
        || message.bytes.length != own.length
        || (!tail.isEmpty()
            && ByteBuffer.wrap(message.bytes).getLong(HEAD_IN_ENDORSEMENT)
                > ByteBuffer.wrap(own).getLong(COMMITTED_IN_ENDORSEMENT));
  }

  View view() {
    return inspect(
        entries -> {
          Statement statement = ledger.state();
          List<List<Seat>> seats = new ArrayList<>(List.of(statement.seats()));
          entries.forEach(entry -> entry.newSeats().ifPresent(seats::add));
          boolean isWhole = queue.isEmpty() || canTake(queue.peek());
          return new View(
              statement, seats, weight, isWhole, entries.stream().anyMatch(Entry::mayWrite));
        });
  }

  /** Returns the ledger's resignation. No entry may be queued any more. */
  byte[] resign() {
    return inspect(
        entries -> {
          queue.clear();
          return ledger.call(Op.RESIGN);
        });
  }

  /** Drops the questions that are held back, once no client waits for them. */
  void forgetQuestions() {
    inspect(
        entries -> {
          int before = backlog.size();
          backlog.removeIf(Question.class::isInstance);
          return unanswered.addAndGet(backlog.size() - before);
        });
  }

  /**
   * Runs between two steps, after all that is queued and has room.
   *
   * @throws RuntimeException that with which the ledger has failed, now or earlier
   */
  <T, E extends Exception> T inspect(Inspection<T, E> inspection) throws E {
    lock.lock();
    try {
      // Even an empty step, since a ledger takes up a new generation in one.
      step();
      stepAll();
      RuntimeException failed = failure;
      if (failed != null) {
        throw failed;
      }
      return inspection.run(tail);
    } finally {
      lock.unlock();
      serveWaiters();
    }
  }

  /** Leaves the ledger alone from now on, so that it can take another state. */
  void close() {
    lock.lock();
    try {
      failure = new IllegalStateException("The ledger's state has been given up");
    } finally {
      lock.unlock();
    }
  }

  private void serveWaiters() {
    while ((wanted || prompted) && !lock.isHeldByCurrentThread() && lock.tryLock()) {
      try {
        serve();
      } finally {
        lock.unlock();
      }
    }
  }

  private void serve() {
    boolean all = wanted;
    if (all) {
      wanted = false;
    }
    prompted = false;
    if (all || isStepDue()) {
      stepAll();
    }
  }

  private void stepAll() {
    while (!heard.isEmpty() || canTake(queue.peek()) || canPass(backlog.peek())) {
      step();
    }
  }

  private boolean canTake(@Nullable Item queued) {
    return queued instanceof Entry
        ? failure != null || tailWeight + queued.weight() <= ROOM_FOR_ENTRIES
        : queued != null;
  }

  private boolean canPass(@Nullable Item item) {
    return item instanceof Question ? askedWeight < ROOM_FOR_QUESTIONS : item != null;
  }

  private void step() {
    if (failure != null) {
      queue.clear();
      heard.clear();
      backlog.clear();
      return;
    }
    long head = progress.headZxid;
    try {
      progress = ledger.call(Op.STEP, this::write, this::read);
    } catch (RuntimeException e) {
      failure = e;
    }
    while (!tail.isEmpty() && tail.getFirst().zxid() <= progress.committedZxid) {
      tailWeight -= tail.removeFirst().weight();
    }
    withholds = !asked.isEmpty();
    Runnable watcher = onStep;
    if (watcher != null) {
      watcher.run();
    }
    if (progress.headZxid != head) {
      onNewHead.run();
    }
  }

  private void write(ByteBuf input) {
    while (input.readableBytes() < STEP_BYTES) {
      if (canPass(backlog.peek())) {
        pass(backlog.remove(), input);
      } else if (canTake(queue.peek())) {
        take(queue.remove(), input);
      } else {
        break;
      }
    }
    for (Heard item; input.readableBytes() < 2 * STEP_BYTES && (item = heard.poll()) != null; ) {
      write(item.kind, item.bytes, input);
    }
  }

  private void take(Item item, ByteBuf input) {
    if (item instanceof Entry entry) {
      write(backlog.isEmpty() ? entry.kind() : HOLD, entry.bytes(), input);
      newEntries.decrementAndGet();
      tail.add(entry);
      tailWeight += entry.weight();
      weight += entry.weight();
    }
    if (item instanceof Question || !backlog.isEmpty()) {
      backlog.add(item);
    }
  }

  private void pass(Item item, ByteBuf input) {
    if (item instanceof Question question) {
      write(question.kind(), question.bytes(), input);
      asked.add(question);
      askedWeight += question.weight();
    } else {
      write(RELEASE, new byte[0], input);
    }
  }

  private static void write(int kind, byte[] bytes, ByteBuf input) {
    input.writeInt(kind).writeInt(bytes.length).writeBytes(bytes);
  }

  private Progress read(ByteBuf output) {
    byte[] endorsement = ByteBufUtil.getBytes(output.readSlice(output.readInt()));
    Progress now =
        new Progress(
            endorsement,
            output.readLong(),
            output.readLong(),
            output.readLong(),
            output.readInt() != 0);
    while (output.isReadable()) {
      int kind = output.readInt();
      ByteBuf item = output.readSlice(output.readInt());
      if (kind == VOUCHER) {
        if (firstOwnSession != null && item.getLong(SESSION_IN_VOUCHER) != firstOwnSession) {
          continue;
        }
        firstOwnSession = null;
        unanswered.decrementAndGet();
        askedWeight -= asked.getFirst().weight();
        asked.removeFirst().answer(item);
      } else if (kind == FOR_WITNESSES) {
        forWitnesses.accept(ByteBufUtil.getBytes(item));
      } else if (kind == DATE) {
        date = ByteBufUtil.getBytes(item);
      } else {
        Count.LEDGER_LIES.add(1);
        LOG.warn(
            "The ledger contradicts this host: the transaction 0x{} could not have had its outcome",
            Long.toHexString(item.readLong()));
      }
    }
    return now;
  }
}
