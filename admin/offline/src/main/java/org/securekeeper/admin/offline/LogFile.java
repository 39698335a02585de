package org.securekeeper.admin.offline;

import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.zip.Adler32;
import org.apache.zookeeper.server.persistence.FileTxnLog;

/**
 * One transaction log, named for its first zxid. ZooKeeper's own reader is not used: it deletes an
 * empty last file, and passes in silence over a log that ends in the middle of a record.
 */
record LogFile(Path path, long zxid) {
  private static final int FILE_HEADER = 16;
  private static final int RECORD_HEADER = 12;
  private static final byte END_OF_RECORD = 'B';
  private static final int BUFFER = 1 << 16;

  /** Passes on each transaction, and adds to {@code faults} whatever a crash would not explain. */
  void read(Consumer<Transaction> sink, List<String> faults) throws IOException {
    if (Files.size(path) == 0) {
      return;
    }
    try (var in =
        new DataInputStream(new BufferedInputStream(Files.newInputStream(path), BUFFER))) {
      if (in.readInt() != FileTxnLog.TXNLOG_MAGIC) {
        faults.add(path + " is not a transaction log");
        return;
      }
      in.skipNBytes(FILE_HEADER - Integer.BYTES);
      long offset = readRecords(in, sink, faults);
      // ZooKeeper fills the file with zeros ahead of itself, so zeros follow even a torn write.
      if (!onlyZerosRemain(in)) {
        faults.add(path + " is unreadable from byte " + offset);
      }
    } catch (EOFException e) {
      faults.add(path + " is cut off in the middle of a transaction");
    }
  }

  /** Returns the offset of the first byte that is not part of a whole record. */
  private long readRecords(DataInputStream in, Consumer<Transaction> sink, List<String> faults)
      throws IOException {
    for (long offset = FILE_HEADER; ; ) {
      byte[] header = in.readNBytes(RECORD_HEADER);
      if (Arrays.equals(header, new byte[header.length])) {
        return offset;
      }
      var fields = new DataInputStream(new ByteArrayInputStream(header));
      long checksum = fields.readLong();
      int length = fields.readInt();
      if (length <= 0 || length > SnapshotFile.MAX_RECORD) {
        return offset;
      }
      byte[] bytes = in.readNBytes(length);
      byte end = in.readByte();
      Adler32 computed = new Adler32();
      computed.update(bytes);
      if (end == 0) {
        // A torn write looks like this. So does a damaged length, which swallows later records.
        if (startsWithWholeRecord(bytes, checksum)) {
          faults.add(path + " has a wrong length at byte " + offset);
        }
        return offset;
      }
      if (end != END_OF_RECORD || computed.getValue() != checksum) {
        faults.add(path + " fails its checksum at byte " + offset);
      }
      try {
        sink.accept(Transaction.parse(bytes));
      } catch (IOException | RuntimeException e) {
        faults.add(path + " holds a transaction that cannot be applied, at byte " + offset);
      }
      offset += RECORD_HEADER + length + 1;
    }
  }

  private static boolean startsWithWholeRecord(byte[] bytes, long checksum) {
    Adler32 prefix = new Adler32();
    for (byte next : bytes) {
      if (next == END_OF_RECORD && prefix.getValue() == checksum) {
        return true;
      }
      prefix.update(next);
    }
    return false;
  }

  private static boolean onlyZerosRemain(DataInputStream in) throws IOException {
    byte[] zeros = new byte[BUFFER];
    byte[] block = new byte[BUFFER];
    for (int count = in.read(block); count > 0; count = in.read(block)) {
      if (!Arrays.equals(block, 0, count, zeros, 0, count)) {
        return false;
      }
    }
    return true;
  }
}
