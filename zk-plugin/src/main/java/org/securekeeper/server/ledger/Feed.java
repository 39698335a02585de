package org.securekeeper.server.ledger;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.Op;
import org.securekeeper.server.monitor.Count;
import org.securekeeper.server.monitor.SparingLog;

/**
 * The one queue into a ledger that has a state. A question's place among the entries says which
 * moment it is about. No thread owns the queue: whoever needs a result passes all of it through the
 * enclave, so a busy replica makes few calls and an idle one wakes no thread.
 */
final class Feed {
  private static final SparingLog LOG = new SparingLog(Feed.class);
  private static final int STEP_BYTES = 1 << 20;
  private static final int VOUCHER = 1;
  private static final int FOR_WITNESSES = 3;

  /** The kinds of what other ledgers say. */
  static final int ENDORSEMENT = 3;

  static final int RESIGNATION = 4;
  static final int STATEMENT = 5;
  static final int NOTE = 6;

  interface Item {
    int kind();

    byte[] bytes();
  }

  @SuppressWarnings("ArrayRecordComponent")
  private record Heard(int kind, byte[] bytes) implements Item {}

  /** What the last step said. The cutoff is the one that the head leads to. */
  @SuppressWarnings("ArrayRecordComponent")
  record Progress(
      byte[] endorsement, long headZxid, long committedZxid, long cutoff, boolean diverged) {}

  /** Gets the entries that the ledger has not committed, and may call it in peace. */
  interface Inspection<T> {
    T run(Collection<Entry> tail) throws IOException;
  }

  final LedgerEnclave ledger;
  volatile Consumer<byte[]> forWitnesses = statement -> {};
  private final Runnable onNewHead;
  private final Queue<Item> queue = new ConcurrentLinkedQueue<>();
  private final AtomicInteger unanswered = new AtomicInteger();
  private final ReentrantLock lock = new ReentrantLock();
  private final ArrayDeque<Question> asked = new ArrayDeque<>();
  private final ArrayDeque<Entry> tail = new ArrayDeque<>();
  private volatile Progress progress;
  private volatile boolean wanted;
  private volatile @Nullable RuntimeException failure;
  private volatile long lastZxid;
  private long weight;

  Feed(LedgerEnclave ledger, Runnable onNewHead) {
    this.ledger = ledger;
    this.onNewHead = onNewHead;
    progress = ledger.call(Op.STEP, input -> {}, this::read);
    lastZxid = progress.headZxid;
  }

  Progress progress() {
    return progress;
  }

  /** Of the last entry that was queued. */
  long lastZxid() {
    return lastZxid;
  }

  /** Of all entries that the ledger has taken. Call it in an {@link Inspection}. */
  long weight() {
    return weight;
  }

  /** One thread at a time. */
  void append(Entry entry) {
    queue.add(entry);
    lastZxid = entry.zxid();
  }

  void ask(Question question) {
    unanswered.incrementAndGet();
    queue.add(question);
  }

  void hear(int kind, byte[] message) {
    if (message.length > 0) {
      queue.add(new Heard(kind, message));
    }
  }

  boolean hasQuestions() {
    return unanswered.get() > 0;
  }

  /** Sees to it that all that is queued reaches the ledger. It never waits for another thread. */
  void drain() {
    wanted = true;
    serveWaiters();
  }

  /**
   * Runs between two steps, after all that is queued.
   *
   * @throws RuntimeException that with which the ledger has failed, now or earlier
   */
  <T> T inspect(Inspection<T> inspection) throws IOException {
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
    while (wanted && lock.tryLock()) {
      try {
        wanted = false;
        stepAll();
      } finally {
        lock.unlock();
      }
    }
  }

  private void stepAll() {
    while (!queue.isEmpty()) {
      step();
    }
  }

  private void step() {
    if (failure != null) {
      queue.clear();
      return;
    }
    long head = progress.headZxid;
    try {
      progress = ledger.call(Op.STEP, this::write, this::read);
    } catch (RuntimeException e) {
      failure = e;
    }
    while (!tail.isEmpty() && tail.getFirst().zxid() <= progress.committedZxid) {
      tail.removeFirst();
    }
    if (progress.headZxid != head) {
      onNewHead.run();
    }
  }

  private void write(ByteBuf input) {
    for (Item item; input.readableBytes() < STEP_BYTES && (item = queue.poll()) != null; ) {
      input.writeInt(item.kind()).writeInt(item.bytes().length).writeBytes(item.bytes());
      if (item instanceof Question question) {
        asked.add(question);
      } else if (item instanceof Entry entry) {
        tail.add(entry);
        weight += entry.weight();
      }
    }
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
        unanswered.decrementAndGet();
        asked.removeFirst().answer(item);
      } else if (kind == FOR_WITNESSES) {
        forWitnesses.accept(ByteBufUtil.getBytes(item));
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
