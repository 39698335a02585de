package org.securekeeper.server.provision;

import java.util.Collection;
import java.util.function.BiConsumer;
import org.securekeeper.base.FieldWriter;

/** Kept for released programs. SecureKeeper itself uses {@link FieldWriter}. */
@Deprecated
public final class WireWriter {
  private final FieldWriter out = new FieldWriter();

  public WireWriter i32(int value) {
    out.i32(value);
    return this;
  }

  public WireWriter i64(long value) {
    out.i64(value);
    return this;
  }

  public WireWriter bytes(byte[] value) {
    out.bytes(value);
    return this;
  }

  public WireWriter string(String value) {
    out.string(value);
    return this;
  }

  public <T> WireWriter list(Collection<T> items, BiConsumer<WireWriter, T> item) {
    out.list(items, (unused, each) -> item.accept(this, each));
    return this;
  }

  public WireWriter raw(byte[] value) {
    out.raw(value);
    return this;
  }

  public byte[] toBytes() {
    return out.toBytes();
  }
}
