package org.securekeeper.offline;

import static org.apache.zookeeper.ZooDefs.Ids.OPEN_ACL_UNSAFE;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.jute.BinaryOutputArchive;
import org.apache.jute.Record;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.server.Request;
import org.apache.zookeeper.server.persistence.FileTxnLog;
import org.apache.zookeeper.server.persistence.Util;
import org.apache.zookeeper.txn.CreateTxn;
import org.apache.zookeeper.txn.DeleteTxn;
import org.apache.zookeeper.txn.MultiTxn;
import org.apache.zookeeper.txn.Txn;
import org.apache.zookeeper.txn.TxnHeader;

/** Writes transaction logs with ZooKeeper's own writer. */
final class LogWriter {
  record Entry(int type, Record body) {}

  private static final int PREALLOCATED_BYTES = 8192;

  private LogWriter() {}

  static Entry create(String path, byte[] data) {
    return new Entry(OpCode.create, new CreateTxn(path, data, OPEN_ACL_UNSAFE, false, -1));
  }

  static Entry delete(String path) {
    return new Entry(OpCode.delete, new DeleteTxn(path));
  }

  static Entry multi(Entry part) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    part.body().serialize(BinaryOutputArchive.getArchive(bytes), "part");
    return new Entry(
        OpCode.multi, new MultiTxn(List.of(new Txn(part.type(), bytes.toByteArray()))));
  }

  /** Starts a log at {@code zxid}, and returns its file. */
  static Path append(Path dataDir, long zxid, Entry... entries) throws IOException {
    Path files = dataDir.resolve("version-2");
    FileTxnLog.setPreallocSize(PREALLOCATED_BYTES);
    try (FileTxnLog log = new FileTxnLog(files.toFile())) {
      for (int i = 0; i < entries.length; i++) {
        TxnHeader header = new TxnHeader(1, i, zxid + i, 2_000, entries[i].type());
        log.append(new Request(1, i, entries[i].type(), header, entries[i].body(), zxid + i));
      }
      log.commit();
    }
    return files.resolve(Util.makeLogName(zxid));
  }
}
