package org.securekeeper.ycsb;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A YCSB record as a znode's data: a version byte, then length-prefixed names and values. */
final class RecordFormat {
  private static final byte VERSION = 1;

  private RecordFormat() {}

  static byte[] encode(Map<String, byte[]> fields) {
    int size = 1;
    for (Map.Entry<String, byte[]> field : fields.entrySet()) {
      size += 2 * Integer.BYTES + field.getKey().getBytes(UTF_8).length + field.getValue().length;
    }
    ByteBuffer out = ByteBuffer.allocate(size).put(VERSION);
    fields.forEach(
        (name, value) -> {
          byte[] spelt = name.getBytes(UTF_8);
          out.putInt(spelt.length).put(spelt).putInt(value.length).put(value);
        });
    return out.array();
  }

  static Map<String, byte[]> decode(byte @Nullable [] data) throws IOException {
    if (data == null || data.length == 0 || data[0] != VERSION) {
      throw new IOException("The znode holds no YCSB record.");
    }
    ByteBuffer in = ByteBuffer.wrap(data, 1, data.length - 1);
    Map<String, byte[]> fields = new HashMap<>();
    while (in.hasRemaining()) {
      fields.put(new String(next(in), UTF_8), next(in));
    }
    return fields;
  }

  private static byte[] next(ByteBuffer in) throws IOException {
    int length = in.remaining() < Integer.BYTES ? -1 : in.getInt();
    if (length < 0 || length > in.remaining()) {
      throw new IOException("The YCSB record is cut short.");
    }
    byte[] bytes = new byte[length];
    in.get(bytes);
    return bytes;
  }
}
