package org.securekeeper.server.entry;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.FastThreadLocal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.zookeeper.server.Wakes;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.EnclaveException;

/**
 * The work of one event loop. Its connections wait here until the loop has read all its sockets, so
 * that those which share an enclave share a call, and all share a call into the ledger.
 */
final class Turn {
  private static final FastThreadLocal<@Nullable Turn> OWN = new FastThreadLocal<>();

  /** One for requests, and one for the replies to those that are answered at once. */
  private static final int PASSES = 2;

  /** The core would leave a further connection's part to the next call. */
  private static final int FULL_BYTES = 40 << 10;

  private final EventLoop loop;
  private final Queue<EntryHandler> waiting = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean scheduled = new AtomicBoolean();
  private final Runnable wake = this::wake;
  private final ByteBuf input;
  private final ByteBuf scratch = Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(384 << 10));

  private Turn(EventLoop loop, int callBytes) {
    this.loop = loop;
    this.input = Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(callBytes));
  }

  /** Call this on the loop's own thread. */
  static Turn of(EventLoop loop, int callBytes) {
    Turn turn = OWN.get();
    if (turn == null) {
      turn = new Turn(loop, callBytes);
      OWN.set(turn);
    }
    return turn;
  }

  /**
   * Any thread may add a connection. Each caller sees to the wake-up, since the one that came first
   * may have put it off.
   */
  void add(EntryHandler connection) {
    if (!connection.isDue.get() && connection.isDue.compareAndSet(false, true)) {
      waiting.add(connection);
    }
    if (!scheduled.get()) {
      Wakes.afterwards(wake);
    }
  }

  private void wake() {
    try {
      if (!waiting.isEmpty() && scheduled.compareAndSet(false, true)) {
        loop.execute(this::run);
      }
    } catch (RejectedExecutionException shuttingDown) {
      waiting.clear();
    }
  }

  private void run() {
    try {
      for (int pass = 0; pass < PASSES; pass++) {
        List<EntryHandler> due = new ArrayList<>();
        for (EntryHandler next; (next = waiting.poll()) != null; ) {
          due.add(next);
        }
        try {
          pass(due);
        } catch (RuntimeException | Error e) {
          // Any of them may have missed its enclave's output, or would never get another turn.
          due.forEach(EntryHandler::abort);
          throw e;
        }
      }
    } finally {
      scheduled.set(false);
      wake();
    }
  }

  /** Requests go to ZooKeeper, questions to the ledger, and then all bytes through the enclaves. */
  private void pass(List<EntryHandler> due) {
    Wakes.batch(() -> due.forEach(EntryHandler::submit));
    due.removeIf(connection -> !connection.takeTurn());
    due.sort(Comparator.comparingLong(EntryHandler::enclaveNumber));
    for (int first = 0, end; first < due.size(); first = end) {
      long enclave = due.get(first).enclaveNumber();
      input.clear();
      for (end = first;
          end < due.size()
              && input.writerIndex() <= FULL_BYTES
              && due.get(end).enclaveNumber() == enclave;
          end++) {
        due.get(end).writePart(input);
      }
      pump(due.subList(first, end));
    }
  }

  /** The enclave stops early once it has a lot to say, and then gets the rest again. */
  private void pump(List<EntryHandler> together) {
    List<EntryHandler> rest = together;
    try {
      while (!rest.isEmpty()) {
        List<EntryHandler> parts = rest;
        int done = parts.get(0).session().pumpMany(input, scratch, out -> deliver(out, parts));
        rest = parts.subList(done, parts.size());
      }
    } catch (EnclaveException e) {
      rest.forEach(EntryHandler::abort);
    }
  }

  private int deliver(ByteBuf output, List<EntryHandler> connections) {
    int done = 0;
    while (output.isReadable()) {
      input.skipBytes(input.readInt());
      connections.get(done++).deliver(output.readSlice(output.readInt()));
    }
    return done;
  }
}
