package org.securekeeper.base;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collection;
import java.util.UUID;
import java.util.function.BiConsumer;

/** Builds a message in the encoding of docs/formats.md. */
public final class FieldWriter {
  private ByteBuffer out = ByteBuffer.allocate(256);

  public FieldWriter i32(int value) {
    room(Integer.BYTES).putInt(value);
    return this;
  }

  public FieldWriter i64(long value) {
    room(Long.BYTES).putLong(value);
    return this;
  }

  public FieldWriter id(UUID value) {
    return i64(value.getMostSignificantBits()).i64(value.getLeastSignificantBits());
  }

  public FieldWriter bytes(byte[] value) {
    return i32(value.length).raw(value);
  }

  public FieldWriter string(String value) {
    return bytes(value.getBytes(StandardCharsets.UTF_8));
  }

  public <T> FieldWriter list(Collection<T> items, BiConsumer<FieldWriter, T> item) {
    i32(items.size());
    items.forEach(each -> item.accept(this, each));
    return this;
  }

  /** Appends bytes without their length. */
  public FieldWriter raw(byte[] value) {
    room(value.length).put(value);
    return this;
  }

  public byte[] toBytes() {
    return Arrays.copyOf(out.array(), out.position());
  }

  private ByteBuffer room(int bytes) {
    if (out.remaining() < bytes) {
      out = ByteBuffer.allocate(Math.addExact(2 * out.capacity(), bytes)).put(out.flip());
    }
    return out;
  }
}
