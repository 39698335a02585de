package org.securekeeper.enclave;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import org.securekeeper.base.UnavailableException;

/** Starts enclaves in a guest, and the guest itself when none answers. */
final class GuestLauncher implements Launcher {
  /** No call takes a second. A guest that is ended loses its keys, so a slow one gets longer. */
  static final Duration PATIENCE = Duration.ofSeconds(20);

  private static final Duration BETWEEN_TRIES = Duration.ofMillis(5);
  private static final Duration AFTER_A_FAILURE = Duration.ofSeconds(2);

  private final Guest guest;
  private final Duration patience;
  private final ByteBuffer id = ByteBuffer.allocateDirect(Long.BYTES);

  /** An enclave that is only asked which boot this is. A full guest takes no new one. */
  private long watch;

  private boolean failing;
  private volatile boolean watched;

  GuestLauncher(Guest guest, Duration patience) {
    this.guest = guest;
    this.patience = patience;
  }

  @Override
  public byte[] measurement() {
    return guest.measurement();
  }

  /** Only the first starts the guest. Later, whoever watches {@link #boot} does the waiting. */
  @Override
  public long launch() {
    if (!watched) {
      boot();
    }
    try {
      return guest.connect(patience);
    } catch (IOException e) {
      throw new UnavailableException("The guest takes no connection (" + e.getMessage() + ").", e);
    }
  }

  @Override
  public synchronized long boot() {
    Bridge.load();
    if (!answers()) {
      // Each failure of nitro-cli leaves a file of its own behind.
      if (failing) {
        LockSupport.parkNanos(AFTER_A_FAILURE.toNanos());
      }
      failing = true;
      guest.end();
      guest.start();
      long deadline = System.nanoTime() + patience.toNanos();
      while (!answers()) {
        if (System.nanoTime() - deadline > 0) {
          throw new UnavailableException(
              "The guest does not answer. 'securekeeper doctor' checks what it needs.");
        }
        LockSupport.parkNanos(BETWEEN_TRIES.toNanos());
      }
    }
    failing = false;
    watched = true;
    return id.getLong(0);
  }

  @Override
  public void needs(BiConsumer<String, Runnable> check) {
    guest.needs(check);
  }

  @Override
  public synchronized void end() {
    unwatch();
    watched = false;
    guest.end();
  }

  private boolean answers() {
    try {
      watch = watch != 0 ? watch : guest.connect(patience);
    } catch (IOException notRunning) {
      return false;
    }
    if (Bridge.call(watch, Op.BOOT.code, id, 0, 0, id, 0, Long.BYTES, 0) != Long.BYTES) {
      unwatch();
    }
    return watch != 0;
  }

  private void unwatch() {
    if (watch != 0) {
      Bridge.destroy(watch);
      watch = 0;
    }
  }
}
