package org.securekeeper.server.monitor;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.provision.TrailPiece;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Brings the enclaves' audit records, which it cannot read, to the disk. */
public final class TrailWriter implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(TrailWriter.class);
  private static final long FLUSH_MILLIS = 100;

  /** Past this, the caller waits for the disk. */
  private static final int BUFFER_BYTES = 8 << 20;

  /** The most that is kept of what the owner has. */
  private static final long KEPT_BYTES = 1 << 30;

  private final Path path;
  private final ScheduledExecutorService thread;
  private final TrailShares shares = new TrailShares();

  /** Its lock is taken before this object's own, which guards only the buffer that fills. */
  private final TrailFolder folder;

  private final ByteBuf filling = Unpooled.buffer(0);
  private byte[] draining = {};
  private volatile boolean started;
  private volatile @Nullable String refusal;

  public TrailWriter(Path folder, ScheduledExecutorService thread) {
    this.path = folder;
    this.folder = new TrailFolder(folder);
    this.thread = thread;
  }

  /** Says whose trail this is, so that even an empty one can be told from a missing one. */
  public void label(String replica) {
    try {
      Files.writeString(Files.createDirectories(path).resolve(TrailPiece.LABEL), replica + "\n");
    } catch (IOException e) {
      LOG.warn(
          "Cannot write in {}, so an audited call will stop this replica: {}", path, e.toString());
    }
  }

  /** Copies a record. Those of one enclave must come in its order. */
  public void add(ByteBuf source, int start, int length) {
    boolean full;
    synchronized (this) {
      // The offset is filled in as the record is written.
      filling.writeLong(0).writeInt(length).writeBytes(source, start, length);
      full = filling.readableBytes() > BUFFER_BYTES;
      if (!started) {
        started = true;
        var unused = thread.scheduleWithFixedDelay(this::flush, 0, FLUSH_MILLIS, MILLISECONDS);
        unused = thread.scheduleWithFixedDelay(this::measure, 0, 10 * FLUSH_MILLIS, MILLISECONDS);
      }
    }
    if (full) {
      flush();
    }
  }

  public TrailShares shares() {
    return shares;
  }

  /** Whether anything was recorded since the start. */
  public boolean isInUse() {
    return started;
  }

  /** Why no client may be served, or null while the trail can be written. */
  public @Nullable String refusal() {
    return refusal;
  }

  /**
   * The files, oldest first, once they hold every record so far, or {@link #refusal} says why not.
   */
  public List<Path> writtenFiles() throws IOException, InterruptedException {
    try {
      // On the writer's thread, since an interrupt of the caller's would close the file.
      thread.submit(this::flush).get();
    } catch (ExecutionException e) {
      throw new IOException(e);
    }
    return folder.files();
  }

  /** The owner has all files before this one. They go, oldest first, when they take much room. */
  public void release(Path firstNeeded) throws IOException {
    long excess = folder.bytes() - Math.min(KEPT_BYTES, folder.freeBytes() / 4);
    for (Path file : folder.files()) {
      if (excess > 0 && file.compareTo(firstNeeded) < 0) {
        excess -= file.toFile().length();
        Files.deleteIfExists(file);
      }
    }
  }

  @Override
  public void close() {
    flush();
  }

  private void flush() {
    synchronized (folder) {
      try {
        folder.replaceIfTaken();
        drain();
        synchronized (this) {
          draining = ByteBufUtil.getBytes(filling);
          filling.clear();
        }
        drain();
        if (refusal != null) {
          LOG.info("The audit trail is written again, and has lost nothing");
          refusal = null;
        }
      } catch (IOException | RuntimeException e) {
        if (refusal == null) {
          refusal =
              "it cannot write the audit trail in %s (%s): make room there".formatted(path, e);
          LOG.error("This replica serves no client: {}", refusal);
        }
      }
    }
  }

  private void drain() throws IOException {
    if (draining.length > 0) {
      folder.append(draining);
      draining = new byte[0];
    }
  }

  private void measure() {
    try {
      shares.measured(folder.freeBytes(), folder.bytes());
    } catch (IOException | RuntimeException e) {
      LOG.debug("Cannot measure {}. If that matters, the next write fails too", path, e);
    }
  }
}
