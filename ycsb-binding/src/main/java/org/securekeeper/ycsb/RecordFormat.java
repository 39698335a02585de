package org.securekeeper.ycsb;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;

/** A YCSB record as a znode's data: a version byte, then length-prefixed names and values. */
final class RecordFormat {
  private static final byte VERSION = 1;

  private RecordFormat() {}

  static byte[] encode(Map<String, byte[]> fields) {
    FieldWriter out = new FieldWriter().raw(new byte[] {VERSION});
    fields.forEach((name, value) -> out.string(name).bytes(value));
    return out.toBytes();
  }

  static Map<String, byte[]> decode(byte @Nullable [] data) throws IOException {
    if (data == null || data.length == 0 || data[0] != VERSION) {
      throw new IOException("The znode holds no YCSB record.");
    }
    FieldReader in = new FieldReader(ByteBuffer.wrap(data, 1, data.length - 1));
    Map<String, byte[]> fields = new HashMap<>();
    while (in.remaining() > 0) {
      fields.put(in.string(), in.bytes());
    }
    return fields;
  }
}
