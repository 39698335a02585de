package org.securekeeper.server.provision;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** Reads what {@link WireWriter} wrote, and allocates no more than the message's own length. */
public final class WireReader {
  private final ByteBuffer in;

  public WireReader(ByteBuffer message) {
    in = message.slice();
  }

  public int i32() throws ProtocolException {
    require(Integer.BYTES);
    return in.getInt();
  }

  public long i64() throws ProtocolException {
    require(Long.BYTES);
    return in.getLong();
  }

  public byte[] bytes() throws ProtocolException {
    int length = i32();
    require(length);
    byte[] value = new byte[length];
    in.get(value);
    return value;
  }

  /** Control characters are replaced, since the text goes on to logs and terminals. */
  public String text(int limit) throws ProtocolException {
    byte[] value = bytes();
    if (value.length > limit) {
      throw new ProtocolException("a text is longer than " + limit + " bytes");
    }
    return new String(value, StandardCharsets.UTF_8).replaceAll("\\p{Cc}", "?");
  }

  public List<Integer> integers() throws ProtocolException {
    int count = i32();
    require((long) count * Integer.BYTES);
    List<Integer> values = new ArrayList<>(count);
    for (int i = 0; i < count; i++) {
      values.add(in.getInt());
    }
    return List.copyOf(values);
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
