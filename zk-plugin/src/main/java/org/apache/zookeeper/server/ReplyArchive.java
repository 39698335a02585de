package org.apache.zookeeper.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufOutputStream;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.jute.BinaryOutputArchive;
import org.apache.jute.Record;
import org.jspecify.annotations.Nullable;

/**
 * Writes the bytes that ZooKeeper would, in a buffer that each thread keeps. ZooKeeper's own way
 * makes some 7 KiB of garbage for a reply of 1 KiB, and copies a name letter by letter.
 */
public final class ReplyArchive extends BinaryOutputArchive {
  private static final int KEPT_BYTES = 64 << 10;

  /** Encrypted, and with its length. */
  private static final int SHORTEST_NAME = 48;

  private static final ThreadLocal<ReplyArchive> OWN =
      ThreadLocal.withInitial(() -> new ReplyArchive(Unpooled.buffer()));

  private final ByteBuf buffer;

  private ReplyArchive(ByteBuf buffer) {
    super(new ByteBufOutputStream(buffer));
    this.buffer = buffer;
  }

  public static byte[] serialize(Record record) {
    ReplyArchive archive = OWN.get();
    try {
      archive.writeRecord(record, null);
      return ByteBufUtil.getBytes(archive.buffer);
    } catch (IOException e) {
      throw new UncheckedIOException("A buffer in memory has refused a write", e);
    } finally {
      if (archive.buffer.clear().capacity() > KEPT_BYTES) {
        OWN.remove();
      }
    }
  }

  /** A long listing would otherwise leave behind each size that the buffer grows through. */
  @Override
  public void startVector(@Nullable List<?> items, String tag) throws IOException {
    super.startVector(items, tag);
    buffer.ensureWritable(items == null ? 0 : items.size() * SHORTEST_NAME);
  }

  @Override
  public void writeString(@Nullable String text, String tag) throws IOException {
    byte[] bytes = text == null ? null : text.getBytes(UTF_8);
    // Past ASCII, ZooKeeper's encoding is not quite UTF-8.
    if (text != null && bytes != null && bytes.length == text.length()) {
      writeBuffer(bytes, tag);
    } else {
      super.writeString(text, tag);
    }
  }
}
