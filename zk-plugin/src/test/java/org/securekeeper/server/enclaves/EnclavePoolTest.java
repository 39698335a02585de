package org.securekeeper.server.enclaves;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.securekeeper.enclave.Backend;
import org.securekeeper.enclave.Enclave;

class EnclavePoolTest {
  private static final String LOOP = "one loop";

  private final ScheduledExecutorService keeper = Executors.newSingleThreadScheduledExecutor();
  private final List<Thread> creators = new CopyOnWriteArrayList<>();
  private final Semaphore mayCreate = new Semaphore(100);

  @AfterEach
  void stop() {
    keeper.shutdown();
  }

  private EnclavePool pool(int clientsPerEnclave, int warm, int max) {
    return new EnclavePool(
        new EnclavePool.Size(clientsPerEnclave, warm, max), this::create, keeper);
  }

  private KeyedEnclave create() {
    mayCreate.acquireUninterruptibly();
    creators.add(Thread.currentThread());
    return new KeyedEnclave(Enclave.create(Backend.SOFTWARE), () -> null);
  }

  private static EnclavePool.Slot take(EnclavePool pool, Object loop) throws Exception {
    return pool.take(loop).get(60, SECONDS);
  }

  private void settle(int creations) throws Exception {
    for (int i = 0; i < creations; i++) {
      keeper.submit(() -> {}).get(60, SECONDS);
    }
  }

  @Test
  void aWarmEnclaveIsThereAtOnceAndWasMadeElsewhere() throws Exception {
    EnclavePool pool = pool(1, 3, 100);
    pool.tend();
    settle(4);
    assertThat(pool.size()).isEqualTo(3);
    assertThat(pool.take(LOOP)).isCompleted();
    assertThat(creators).doesNotContain(Thread.currentThread());
  }

  @Test
  void refusesAtTheLimitAndReusesWhatComesBack() throws Exception {
    EnclavePool pool = pool(1, 2, 2);
    EnclavePool.Slot first = take(pool, LOOP);
    assertThat(take(pool, LOOP)).isNotSameAs(first);
    assertThat(pool.take(LOOP)).isNull();
    pool.giveBack(first);
    assertThat(take(pool, LOOP)).isSameAs(first);
  }

  @Test
  void aClientThatLeavesWhileWaitingFreesItsPlace() throws Exception {
    mayCreate.drainPermits();
    EnclavePool pool = pool(1, 1, 1);
    CompletableFuture<EnclavePool.Slot> waiting = pool.take(LOOP);
    assertThat(pool.take(LOOP)).isNull();
    waiting.cancel(false);
    mayCreate.release();
    assertThat(take(pool, LOOP)).isNotNull();
  }

  @Test
  void aDeadEnclaveIsReplacedAndNeverHandedOutAgain() throws Exception {
    EnclavePool pool = pool(2, 1, 1);
    EnclavePool.Slot dead = take(pool, LOOP);
    assertThat(pool.discard(dead)).isTrue();
    assertThat(take(pool, LOOP)).isNotSameAs(dead);
    pool.giveBack(dead);
    assertThat(take(pool, LOOP)).isNotSameAs(dead);
    assertThat(pool.size()).isEqualTo(1);
  }

  @Test
  void loopsShareAnEnclaveOnlyWhenNoOtherIsFree() throws Exception {
    EnclavePool pool = pool(3, 2, 2);
    pool.tend();
    settle(3);
    EnclavePool.Slot first = take(pool, LOOP);
    EnclavePool.Slot second = take(pool, "another loop");
    assertThat(second).isNotSameAs(first);
    assertThat(take(pool, LOOP)).isSameAs(first);
    for (int i = 0; i < 3; i++) {
      assertThat(take(pool, "a third loop")).isIn(first, second);
    }
    assertThat(pool.take(LOOP)).isNull();
  }
}
