package org.apache.zookeeper.server.persistence;

import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import org.apache.jute.BinaryOutputArchive;

/**
 * Lets a batch reach the log's file in one write. ZooKeeper's buffer takes five writes of 1 KiB.
 */
public final class LogBuffer extends BufferedOutputStream {
  private static final int BYTES = 256 << 10;

  private LogBuffer(FileOutputStream file) {
    super(file, BYTES);
  }

  /** Call this after each append, since that may have begun a file. */
  public static void enlarge(FileTxnSnapLog storage) throws IOException {
    if (storage.txnLog instanceof FileTxnLog log && !(log.logStream instanceof LogBuffer)) {
      synchronized (log) {
        if (log.logStream != null) {
          log.logStream.flush();
          log.logStream = new LogBuffer(log.fos);
          log.oa = BinaryOutputArchive.getArchive(log.logStream);
        }
      }
    }
  }
}
