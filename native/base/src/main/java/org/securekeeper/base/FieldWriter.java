package org.securekeeper.base;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.UUID;
import java.util.function.BiConsumer;

/** Builds a message in the encoding of docs/formats.md. */
public final class FieldWriter {
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();

  public FieldWriter i32(int value) {
    return raw(ByteBuffer.allocate(Integer.BYTES).putInt(value).array());
  }

  public FieldWriter i64(long value) {
    return raw(ByteBuffer.allocate(Long.BYTES).putLong(value).array());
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
    out.writeBytes(value);
    return this;
  }

  public byte[] toBytes() {
    return out.toByteArray();
  }
}
