package org.securekeeper.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.Vector;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import site.ycsb.ByteArrayByteIterator;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.Status;

/**
 * Ends each field with a checksum over its key, name and value, and checks it on a read. YCSB's own
 * check tells only its global counters, which cannot say which operation failed.
 */
final class CheckedStore extends DB {
  static final int FIELDS = 10;
  static final int CHECKSUM_BYTES = Integer.BYTES;

  private final DB store;
  private boolean right = true;

  CheckedStore(DB store) {
    this.store = store;
  }

  /** Whether every call since the last question succeeded and read what was written. */
  boolean wasRight() {
    boolean answer = right;
    right = true;
    return answer;
  }

  @Override
  public Status read(
      String table, String key, @Nullable Set<String> fields, Map<String, ByteIterator> result) {
    Status status = note(store.read(table, key, fields, result));
    right &= result.size() == (fields == null ? FIELDS : fields.size());
    result.forEach((name, value) -> right &= isIntact(key, name, value.toArray()));
    return status;
  }

  @Override
  @SuppressWarnings("NonApiType") // YCSB's signature.
  public Status scan(
      String table,
      String startKey,
      int count,
      @Nullable Set<String> fields,
      Vector<HashMap<String, ByteIterator>> result) {
    return note(store.scan(table, startKey, count, fields, result));
  }

  @Override
  public Status update(String table, String key, Map<String, ByteIterator> values) {
    return note(store.update(table, key, withChecksums(key, values)));
  }

  @Override
  public Status insert(String table, String key, Map<String, ByteIterator> values) {
    return note(store.insert(table, key, withChecksums(key, values)));
  }

  @Override
  public Status delete(String table, String key) {
    return note(store.delete(table, key));
  }

  private Status note(Status status) {
    right &= status.isOk();
    return status;
  }

  private static Map<String, ByteIterator> withChecksums(
      String key, Map<String, ByteIterator> values) {
    Map<String, ByteIterator> checked = new HashMap<>();
    values.forEach(
        (name, value) -> {
          byte[] bytes = value.toArray();
          ByteBuffer.wrap(bytes).putInt(bytes.length - CHECKSUM_BYTES, checksum(key, name, bytes));
          checked.put(name, new ByteArrayByteIterator(bytes));
        });
    return checked;
  }

  private static boolean isIntact(String key, String name, byte[] bytes) {
    int end = bytes.length - CHECKSUM_BYTES;
    return end >= 0 && ByteBuffer.wrap(bytes).getInt(end) == checksum(key, name, bytes);
  }

  private static int checksum(String key, String name, byte[] bytes) {
    CRC32C crc = new CRC32C();
    crc.update((key + "/" + name).getBytes(UTF_8));
    crc.update(bytes, 0, bytes.length - CHECKSUM_BYTES);
    return (int) crc.getValue();
  }
}
