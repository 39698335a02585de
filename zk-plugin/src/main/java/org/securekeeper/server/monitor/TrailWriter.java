package org.securekeeper.server.monitor;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the enclaves' audit records, which it cannot read, in the files of docs/audit.md. */
public final class TrailWriter implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(TrailWriter.class);
  private static final String SUFFIX = ".trail";
  private static final long FLUSH_MILLIS = 100;
  private static final long FILE_BYTES = 64 << 20;

  /** Past this, the caller waits for the disk. */
  private static final int BUFFER_BYTES = 8 << 20;

  private final Path folder;
  private final ScheduledExecutorService thread;

  /** Taken before this object's own lock, which guards only the buffer that fills. */
  private final Object disk = new Object();

  private ByteBuf filling = Unpooled.buffer(0);
  private ByteBuf draining = Unpooled.buffer(0);
  private boolean started;
  private long offset;
  private @Nullable FileChannel file;
  private volatile @Nullable String refusal;

  public TrailWriter(Path folder, ScheduledExecutorService thread) {
    this.folder = folder;
    this.thread = thread;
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
      }
    }
    if (full) {
      flush();
    }
  }

  /** Why no client may be served, or null while the trail can be written. */
  public @Nullable String refusal() {
    return refusal;
  }

  @Override
  public void close() {
    flush();
  }

  private void flush() {
    synchronized (disk) {
      try {
        drain();
        takeOver();
        drain();
        if (refusal != null) {
          LOG.info("The audit trail is written again, and has lost nothing");
          refusal = null;
        }
      } catch (IOException | RuntimeException e) {
        if (refusal == null) {
          refusal =
              "it cannot write the audit trail in %s (%s): make room there".formatted(folder, e);
          LOG.error("This replica serves no client: {}", refusal);
        }
      }
    }
  }

  /** After a failure the whole buffer is written again, in the same place. */
  private void drain() throws IOException {
    if (file == null || !draining.isReadable()) {
      return;
    }
    long start = file.position();
    try {
      for (ByteBuffer rest = draining.nioBuffer(); rest.hasRemaining(); ) {
        file.write(rest);
      }
      file.force(false);
    } catch (IOException e) {
      file.position(start);
      throw e;
    }
    draining.clear();
  }

  private void takeOver() throws IOException {
    synchronized (this) {
      if (!filling.isReadable()) {
        return;
      }
    }
    if (file == null || file.position() >= FILE_BYTES) {
      beginFile();
    }
    synchronized (this) {
      ByteBuf empty = draining.clear();
      draining = filling;
      filling = empty;
    }
    for (int at = 0; at < draining.writerIndex(); at += 12 + draining.getInt(at + 8)) {
      draining.setLong(at, offset + at);
    }
    offset += draining.writerIndex();
  }

  /** Each start has a file of its own, so that a record which a crash has cut hides no other. */
  private void beginFile() throws IOException {
    Files.createDirectories(folder);
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, "*" + SUFFIX)) {
      for (Path each : files) {
        String name = String.valueOf(each.getFileName()).replace(SUFFIX, "");
        if (name.matches("[0-7][0-9a-f]{15}")) {
          offset = Math.max(offset, HexFormat.fromHexDigitsToLong(name) + Files.size(each));
        }
      }
    }
    Path next = folder.resolve(HexFormat.of().toHexDigits(offset) + SUFFIX);
    // If it is there, it is empty.
    Files.deleteIfExists(next);
    FileChannel previous = file;
    file = FileChannel.open(next, CREATE_NEW, WRITE);
    if (previous != null) {
      previous.close();
    }
  }
}
