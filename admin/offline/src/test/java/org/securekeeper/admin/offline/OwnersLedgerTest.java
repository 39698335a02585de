package org.securekeeper.admin.offline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import org.apache.zookeeper.data.StatPersisted;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.owner.Keyset;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.server.backup.Znode;

class OwnersLedgerTest {
  /** Enough for a second chunk. */
  private static final int CHILDREN = 10_000;

  /** An export's magic, and its count of entries. */
  private static final int FIRST_CHUNK_AT = 8;

  @Test
  void aHostCannotKeepTheOwnerReadingByRepeatingTheFirstChunk(@TempDir Path dir) throws Exception {
    Keyset keys = OwnerFolder.init(dir.resolve("owner"), false, null, it -> {}).read().keyset();
    byte[] export = export(keys);
    int end = FIRST_CHUNK_AT + Integer.BYTES + ByteBuffer.wrap(export).getInt(FIRST_CHUNK_AT);
    assertThat(end).as("the first chunk's end").isLessThan(export.length);
    ByteArrayOutputStream repeating = new ByteArrayOutputStream();
    repeating.write(export, 0, end);
    repeating.write(export, FIRST_CHUNK_AT, export.length - FIRST_CHUNK_AT);

    assertThat(nodesIn(export, keys)).isEqualTo(1 + CHILDREN);
    assertThatThrownBy(() -> nodesIn(repeating.toByteArray(), keys))
        .isInstanceOf(ProtocolException.class);
  }

  private static byte[] export(Keyset keys) throws IOException {
    try (OwnersLedger ledger = new OwnersLedger(keys)) {
      StatPersisted stat = new StatPersisted();
      stat.setCversion(CHILDREN);
      ledger.plant(new Znode("/", null, stat, List.of(), CHILDREN));
      for (int i = 0; i < CHILDREN; i++) {
        ledger.plant(new Znode("/" + i, null, stat, List.of(), 0));
      }
      ledger.endPlanting(1);
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      ledger.export(new DataOutputStream(bytes));
      return bytes.toByteArray();
    }
  }

  private static long nodesIn(byte[] export, Keyset keys) throws IOException {
    try (OwnersLedger ledger = new OwnersLedger(keys)) {
      ledger.load(new DataInputStream(new ByteArrayInputStream(export)));
      return ledger.unmatched();
    }
  }
}
