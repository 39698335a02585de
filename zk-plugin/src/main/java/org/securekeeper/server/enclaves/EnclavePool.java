package org.securekeeper.server.enclaves;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.server.monitor.SparingLog;

/**
 * The entry enclaves. Event loops take and give back slots; creating and destroying an enclave is
 * slow, so one thread of the pool's own does both.
 */
public final class EnclavePool {
  private static final SparingLog LOG = new SparingLog(EnclavePool.class);

  /** How long an enclave beyond the warm ones may lie idle. */
  private static final long SURPLUS_NANOS = SECONDS.toNanos(5);

  /** An enclave with its place in the pool. The pool's monitor guards the private fields. */
  public static final class Slot {
    /** No other enclave has it. */
    public final long number;

    public final KeyedEnclave enclave;
    private int clients;
    private @Nullable Object loop;
    private long lastLeft = System.nanoTime();

    private Slot(long number, KeyedEnclave enclave) {
      this.number = number;
      this.enclave = enclave;
    }
  }

  public record Size(int clientsPerEnclave, int warmEnclaves, int maxEnclaves) {}

  private record Waiter(Object loop, CompletableFuture<Slot> granted) {}

  private final Size size;
  private final Supplier<KeyedEnclave> factory;
  private final ScheduledExecutorService keeper;
  private final List<Slot> slots = new ArrayList<>();
  private final Deque<Waiter> waiters = new ArrayDeque<>();
  private long clients;
  private long made;
  private boolean filling;

  public EnclavePool(Size size, Supplier<KeyedEnclave> factory, ScheduledExecutorService keeper) {
    this.size = size;
    this.factory = factory;
    this.keeper = keeper;
  }

  /**
   * A slot for a client on this event loop: at once, unless a burst has used up the warm enclaves.
   * A client that leaves cancels the future, or else gives its slot back.
   *
   * @return null at the limit
   */
  public synchronized @Nullable CompletableFuture<Slot> take(Object loop) {
    waiters.removeIf(waiter -> waiter.granted.isCancelled());
    if (clients + waiters.size() >= (long) size.maxEnclaves * size.clientsPerEnclave) {
      return null;
    }
    Waiter waiter = new Waiter(loop, new CompletableFuture<>());
    waiters.add(waiter);
    settle();
    return waiter.granted;
  }

  /** Gives back a slot whose session has been closed in the enclave. */
  public synchronized void giveBack(Slot slot) {
    clients--;
    slot.clients--;
    slot.lastLeft = System.nanoTime();
    settle();
  }

  /**
   * Destroys an enclave. Its clients still give their slots back.
   *
   * @return false if it was gone already
   */
  public synchronized boolean discard(Slot slot) {
    if (!slots.remove(slot)) {
      return false;
    }
    keeper.execute(slot.enclave::close);
    settle();
    return true;
  }

  /** Brings the current bundle to every enclave, so that no event loop has to. */
  public void catchUp() {
    for (Slot slot : all()) {
      try {
        slot.enclave.catchUp();
      } catch (EnclaveException e) {
        if (discard(slot)) {
          LOG.warn("Replacing an entry enclave. {}", e.getMessage());
        }
      }
    }
  }

  /** Moves the number of idle enclaves towards the setting. Call it regularly. */
  public synchronized void tend() {
    long now = System.nanoTime();
    all().stream()
        .filter(slot -> slot.clients == 0)
        .skip(size.warmEnclaves)
        .filter(slot -> now - slot.lastLeft > SURPLUS_NANOS)
        .forEach(this::discard);
    settle();
  }

  public synchronized int size() {
    return slots.size();
  }

  public synchronized int inUse() {
    return (int) slots.stream().filter(slot -> slot.clients > 0).count();
  }

  private synchronized List<Slot> all() {
    return List.copyOf(slots);
  }

  /** Serves those who wait, and has another enclave made if too few are idle then. */
  private void settle() {
    for (Slot slot; !waiters.isEmpty() && (slot = choose(waiters.getFirst().loop)) != null; ) {
      Waiter waiter = waiters.remove();
      if (waiter.granted.complete(slot)) {
        clients++;
        slot.loop = slot.clients++ == 0 ? waiter.loop : slot.loop;
      }
    }
    if (!filling && size() - inUse() < size.warmEnclaves && size() < size.maxEnclaves) {
      filling = true;
      keeper.execute(this::addOne);
    }
  }

  /**
   * An enclave runs one call at a time, so event loops share one only when nothing else is free.
   */
  private @Nullable Slot choose(Object loop) {
    Slot best = null;
    for (Slot slot : slots) {
      boolean hasRoom = slot.clients < size.clientsPerEnclave;
      if (hasRoom && slot.clients > 0 && slot.loop == loop) {
        return slot;
      } else if (hasRoom && (best == null || (best.clients > 0 && slot.clients == 0))) {
        best = slot;
      }
    }
    return best;
  }

  private void addOne() {
    try {
      KeyedEnclave enclave = factory.get();
      synchronized (this) {
        slots.add(new Slot(++made, enclave));
        filling = false;
        settle();
      }
    } catch (RuntimeException e) {
      LOG.warn("Cannot start an entry enclave; trying again in a second. {}", e.getMessage());
      var unused = keeper.schedule(this::addOne, 1, SECONDS);
    }
  }
}
