package org.securekeeper.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import site.ycsb.BasicDB;
import site.ycsb.ByteArrayByteIterator;
import site.ycsb.ByteIterator;
import site.ycsb.Status;

class CheckedStoreTest {
  private final Map<String, byte[]> record = new HashMap<>();
  private Status answer = Status.OK;

  /** Answers every read with the one record that it holds. */
  private final CheckedStore store =
      new CheckedStore(
          new BasicDB() {
            @Override
            public Status insert(String table, String key, Map<String, ByteIterator> values) {
              values.forEach((name, value) -> record.put(name, value.toArray()));
              return answer;
            }

            @Override
            public Status read(
                String table, String key, Set<String> fields, Map<String, ByteIterator> result) {
              record.forEach((name, value) -> result.put(name, new ByteArrayByteIterator(value)));
              return answer;
            }
          });

  @BeforeEach
  void insertAndReadBack() {
    Map<String, ByteIterator> values = new HashMap<>();
    for (int i = 0; i < CheckedStore.FIELDS; i++) {
      values.put("field" + i, new ByteArrayByteIterator(new byte[20]));
    }
    store.insert("table", "alice", values);
    assertThat(readsRight("alice")).isTrue();
  }

  @Test
  void aChangedByteIsAnError() {
    record.get("field3")[5] ^= 1;
    assertThat(readsRight("alice")).isFalse();
  }

  @Test
  void aMissingFieldIsAnError() {
    record.remove("field3");
    assertThat(readsRight("alice")).isFalse();
  }

  @Test
  void anotherKeysRecordIsAnErrorOfThatOperationAlone() {
    assertThat(readsRight("bob")).isFalse();
    assertThat(readsRight("alice")).isTrue();
  }

  @Test
  void aFailedWriteIsAnError() {
    answer = Status.ERROR;
    store.insert("table", "alice", Map.of());
    assertThat(store.wasRight()).isFalse();
  }

  private boolean readsRight(String key) {
    store.read("table", key, null, new HashMap<>());
    return store.wasRight();
  }
}
