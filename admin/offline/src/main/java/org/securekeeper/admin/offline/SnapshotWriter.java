package org.securekeeper.admin.offline;

import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.zip.Adler32;
import java.util.zip.CheckedOutputStream;
import org.apache.jute.BinaryOutputArchive;
import org.apache.jute.OutputArchive;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.StatPersisted;
import org.apache.zookeeper.server.DataNode;
import org.apache.zookeeper.server.persistence.FileHeader;
import org.apache.zookeeper.server.persistence.FileSnap;
import org.apache.zookeeper.server.persistence.SnapStream;
import org.jspecify.annotations.Nullable;

/** Writes a snapshot node by node, so that a second tree is never held in memory. */
final class SnapshotWriter implements Closeable {
  private static final int SNAPSHOT_VERSION = 2;
  static final int DIGEST_VERSION = 2;
  private static final long MIGRATED = 0x534b4d31L << 32; // "SKM1"

  private final CheckedOutputStream out;
  private final OutputArchive archive;

  SnapshotWriter(OutputStream file) {
    out = new CheckedOutputStream(new BufferedOutputStream(file, 1 << 16), new Adler32());
    archive = BinaryOutputArchive.getArchive(out);
  }

  /**
   * Marks a snapshot that is whole without a log. Once a server has run on it, the epoch has moved
   * on or ZooKeeper has written a snapshot of its own, and the mark no longer matches.
   */
  static long databaseId(long currentEpoch) {
    return MIGRATED | (currentEpoch & 0xffffffffL);
  }

  /** Starts the file. Nodes then refer to an ACL by its index in {@code acls}. */
  void begin(long currentEpoch, Map<Long, Integer> sessions, List<List<ACL>> acls)
      throws IOException {
    new FileHeader(FileSnap.SNAP_MAGIC, SNAPSHOT_VERSION, databaseId(currentEpoch))
        .serialize(archive, "header");
    archive.writeInt(sessions.size(), "sessions");
    for (Map.Entry<Long, Integer> session : sessions.entrySet()) {
      archive.writeLong(session.getKey(), "id");
      archive.writeInt(session.getValue(), "timeout");
    }
    archive.writeInt(acls.size(), "acls");
    for (int index = 0; index < acls.size(); index++) {
      archive.writeLong(aclId(index), "id");
      archive.writeInt(acls.get(index).size(), "entries");
      for (ACL entry : acls.get(index)) {
        entry.serialize(archive, "entry");
      }
    }
  }

  /** Adds a node, after its parent. */
  void add(String path, byte @Nullable [] data, int aclIndex, StatPersisted stat)
      throws IOException {
    // "/" ends the list, so the root goes by the empty path.
    archive.writeString(path.equals("/") ? "" : path, "path");
    archive.writeRecord(new DataNode(data, aclId(aclIndex), stat), "node");
  }

  void finish(long zxid) throws IOException {
    archive.writeString("/", "end");
    SnapStream.sealStream(out, archive);
    // A digest at zxid 0 tells ZooKeeper that there is none to compare; it computes its own.
    archive.writeLong(0, "digestZxid");
    archive.writeInt(DIGEST_VERSION, "digestVersion");
    archive.writeLong(0, "digest");
    SnapStream.sealStream(out, archive);
    archive.writeLong(zxid, "lastZxid");
    SnapStream.sealStream(out, archive);
  }

  @Override
  public void close() throws IOException {
    out.close();
  }

  private static long aclId(int index) {
    return index + 1L;
  }
}
