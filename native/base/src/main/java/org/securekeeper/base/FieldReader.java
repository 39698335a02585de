package org.securekeeper.base;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** Reads what {@link FieldWriter} wrote, and allocates no more than the message's own length. */
public final class FieldReader {
  private final ByteBuffer in;

  public FieldReader(ByteBuffer message) {
    in = message.slice();
  }

  public FieldReader(byte[] message) {
    this(ByteBuffer.wrap(message));
  }

  public int i32() throws ProtocolException {
    require(Integer.BYTES);
    return in.getInt();
  }

  public long i64() throws ProtocolException {
    require(Long.BYTES);
    return in.getLong();
  }

  /** Takes 16 bytes, as a value that can be compared. */
  public UUID id() throws ProtocolException {
    return new UUID(i64(), i64());
  }

  public byte[] bytes() throws ProtocolException {
    return raw(i32());
  }

  /** Takes bytes that have no length before them. */
  public byte[] raw(int length) throws ProtocolException {
    require(length);
    byte[] value = new byte[length];
    in.get(value);
    return value;
  }

  public String string() throws ProtocolException {
    return new String(bytes(), StandardCharsets.UTF_8);
  }

  /** Control characters are escaped, since the text goes on to logs and terminals. */
  public String text(int limit) throws ProtocolException {
    byte[] value = bytes();
    if (value.length > limit) {
      throw new ProtocolException("a text is longer than " + limit + " bytes");
    }
    return SafeText.escape(new String(value, StandardCharsets.UTF_8));
  }

  /** Reads one item of a list. */
  public interface Item<T> {
    T read(FieldReader in) throws ProtocolException;
  }

  public <T> List<T> list(Item<T> item) throws ProtocolException {
    int count = i32();
    require(count);
    List<T> items = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      items.add(item.read(this));
    }
    return List.copyOf(items);
  }

  public List<Integer> integers() throws ProtocolException {
    return list(FieldReader::i32);
  }

  public int remaining() {
    return in.remaining();
  }

  public void end() throws ProtocolException {
    if (in.hasRemaining()) {
      throw new ProtocolException("bytes follow the end of the message");
    }
  }

  private void require(long length) throws ProtocolException {
    if (length < 0 || length > in.remaining()) {
      throw new ProtocolException("the message is cut short");
    }
  }
}
