package org.securekeeper.admin.owner;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.io.input.ProxyInputStream;
import org.apache.commons.io.output.ProxyOutputStream;

/**
 * Closes a socket that moves too little. A timeout would not do: a host could send a byte just
 * before each one, or take none, and so keep the owner from the honest replicas for ever.
 */
final class Pace {
  private static final long BYTES_A_MILLISECOND = 256;

  private final Socket socket;
  private final long started = System.nanoTime();
  private final Duration headStart;
  private final AtomicLong moved = new AtomicLong();
  private volatile boolean tooSlow;

  private Pace(Socket socket, Duration headStart) {
    this.socket = socket;
    this.headStart = headStart;
  }

  static Pace of(Socket socket, Duration headStart) {
    Pace pace = new Pace(socket, headStart);
    pace.check();
    return pace;
  }

  InputStream counting(InputStream in) {
    return new ProxyInputStream(in) {
      @Override
      protected void afterRead(int count) {
        moved.addAndGet(Math.max(0, count));
      }

      @Override
      protected void handleIOException(IOException failure) throws IOException {
        throw explained(failure);
      }
    };
  }

  OutputStream counting(OutputStream out) {
    return new ProxyOutputStream(out) {
      @Override
      protected void afterWrite(int count) {
        moved.addAndGet(count);
      }

      @Override
      protected void handleIOException(IOException failure) throws IOException {
        throw explained(failure);
      }
    };
  }

  private IOException explained(IOException failure) {
    return tooSlow ? new IOException("its link moves less than 256 kB a second", failure) : failure;
  }

  private void check() {
    long allowed = headStart.toMillis() + moved.get() / BYTES_A_MILLISECOND;
    long left = allowed - (System.nanoTime() - started) / 1_000_000;
    if (left > 0 && !socket.isClosed()) {
      CompletableFuture.delayedExecutor(left, MILLISECONDS).execute(this::check);
      return;
    }
    tooSlow = left <= 0;
    try {
      socket.close();
    } catch (IOException alreadyBroken) {
      // Whoever uses it fails either way.
    }
  }
}
