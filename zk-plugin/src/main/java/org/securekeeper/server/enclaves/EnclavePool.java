package org.securekeeper.server.enclaves;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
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

  /** An enclave with its place in the pool. The pool's monitor guards all but the enclave. */
  public static final class Slot {
    private static final AtomicLong MADE = new AtomicLong();

    private final long number = MADE.incrementAndGet();
    private final KeyedEnclave enclave;
    private int clients;
    private @Nullable Object loop;
    private long idleSince;

    private Slot(KeyedEnclave enclave) {
      this.enclave = enclave;
    }

    /** No other enclave has it. */
    public long number() {
      return number;
    }

    public KeyedEnclave enclave() {
      return enclave;
    }
  }

  public record Size(int clientsPerEnclave, int warmEnclaves, int maxEnclaves) {}

  private record Waiter(Object loop, CompletableFuture<Slot> granted) {}

  private final Size size;
  private final Supplier<KeyedEnclave> factory;
  private final ScheduledExecutorService keeper;
  private final Set<Slot> all = new HashSet<>();
  private final Deque<Slot> idle = new ArrayDeque<>();
  private final Set<Slot> partlyFull = new LinkedHashSet<>();
  private final Set<Waiter> waiters = new LinkedHashSet<>();
  private long clients;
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
    if (clients + waiters.size() >= (long) size.maxEnclaves() * size.clientsPerEnclave()) {
      return null;
    }
    Waiter waiter = new Waiter(loop, new CompletableFuture<>());
    waiters.add(waiter);
    admitWaiters();
    if (!waiter.granted.isDone()) {
      var unused = waiter.granted.whenComplete((slot, cancelled) -> forget(waiter));
    }
    fillSoon();
    return waiter.granted;
  }

  /** Gives back a slot whose session has been closed in the enclave. */
  public synchronized void giveBack(Slot slot) {
    vacate(slot);
    admitWaiters();
  }

  /**
   * Destroys an enclave that has failed. Its clients still give their slots back.
   *
   * @return false if it was gone already
   */
  public synchronized boolean discard(Slot slot) {
    if (!all.remove(slot)) {
      return false;
    }
    idle.remove(slot);
    partlyFull.remove(slot);
    keeper.execute(slot.enclave::close);
    fillSoon();
    return true;
  }

  /** Brings the current bundle to every enclave, so that no event loop has to. */
  public void catchUp() {
    for (Slot slot : slots()) {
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
    while (idle.size() > size.warmEnclaves() && now - idle.getLast().idleSince > SURPLUS_NANOS) {
      discard(idle.removeLast());
    }
    fillSoon();
  }

  public boolean sharesEnclaves() {
    return size.clientsPerEnclave() > 1;
  }

  public synchronized int size() {
    return all.size();
  }

  public synchronized int inUse() {
    return all.size() - idle.size();
  }

  private synchronized List<Slot> slots() {
    return new ArrayList<>(all);
  }

  private synchronized void forget(Waiter waiter) {
    waiters.remove(waiter);
  }

  private void admitWaiters() {
    while (!waiters.isEmpty() && !(idle.isEmpty() && partlyFull.isEmpty())) {
      Waiter waiter = waiters.iterator().next();
      waiters.remove(waiter);
      Slot slot = occupy(waiter.loop);
      if (!waiter.granted.complete(slot)) {
        vacate(slot);
      }
    }
  }

  private Slot occupy(Object loop) {
    Slot slot = choose(loop);
    clients++;
    if (++slot.clients < size.clientsPerEnclave()) {
      partlyFull.add(slot);
    } else {
      partlyFull.remove(slot);
    }
    return slot;
  }

  /**
   * An enclave runs one call at a time, so event loops share one only when nothing else is free.
   */
  private Slot choose(Object loop) {
    for (Slot slot : partlyFull) {
      if (slot.loop == loop) {
        return slot;
      }
    }
    if (idle.isEmpty()) {
      return partlyFull.iterator().next();
    }
    Slot slot = idle.removeFirst();
    slot.loop = loop;
    return slot;
  }

  private void vacate(Slot slot) {
    clients--;
    slot.clients--;
    if (!all.contains(slot)) {
      return;
    }
    if (slot.clients > 0) {
      partlyFull.add(slot);
    } else {
      partlyFull.remove(slot);
      rest(slot);
    }
  }

  private void rest(Slot slot) {
    slot.idleSince = System.nanoTime();
    idle.addFirst(slot);
  }

  private void fillSoon() {
    if (!filling && idle.size() < size.warmEnclaves() && all.size() < size.maxEnclaves()) {
      filling = true;
      keeper.execute(this::addOne);
    }
  }

  private void addOne() {
    Slot slot;
    try {
      slot = new Slot(factory.get());
    } catch (RuntimeException e) {
      LOG.warn("Cannot start an entry enclave; trying again in a second. {}", e.getMessage());
      var unused = keeper.schedule(this::addOne, 1, SECONDS);
      return;
    }
    synchronized (this) {
      all.add(slot);
      rest(slot);
      admitWaiters();
      filling = false;
      fillSoon();
    }
  }
}
