package org.securekeeper.admin.offline;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.Adler32;
import java.util.zip.CheckedInputStream;
import java.util.zip.GZIPInputStream;
import org.apache.jute.BinaryInputArchive;
import org.apache.jute.InputArchive;
import org.apache.zookeeper.server.persistence.FileHeader;
import org.apache.zookeeper.server.persistence.FileSnap;
import org.apache.zookeeper.server.persistence.SnapStream;
import org.apache.zookeeper.server.util.SerializeUtils;
import org.xerial.snappy.SnappyError;
import org.xerial.snappy.SnappyInputStream;

/** One snapshot, plain or compressed, named for the zxid at which ZooKeeper began to write it. */
record SnapshotFile(Path path, long zxid) {
  /** The longest value or transaction that is read, whatever {@code jute.maxbuffer} says. */
  static final int MAX_RECORD = 256 << 20;

  private static final int BUFFER = 1 << 16;

  private static final int SEAL = 8 + 4 + 1;
  private static final int DIGEST_SECTION = 8 + 4 + 8 + SEAL;
  private static final int LAST_ZXID_SECTION = 8 + SEAL;

  /**
   * Loads the snapshot into an empty state. A wrong checksum is recorded as a fault and the nodes
   * are kept, so that the altered one can be named.
   *
   * @return the newest zxid that the snapshot is known to have seen: writes go on while it is taken
   * @throws EOFException if the file ends before its last node
   */
  long load(FolderState state) throws IOException {
    try (InputStream file = Files.newInputStream(path);
        InputStream content = decompress(file)) {
      CheckedInputStream in = new CheckedInputStream(content, new Adler32());
      InputArchive archive = archive(in);
      header(archive);
      SerializeUtils.deserializeSnapshot(state.tree, archive, state.sessions);
      state.tree.lastProcessedZxid = zxid;
      boolean intact = sealed(in, archive);

      // ZooKeeper 3.6 added a sealed digest, and 3.9 a sealed last zxid. Either may be turned off,
      // and each starts with the newest zxid at the time of writing.
      content.mark(BUFFER);
      byte[] trailer = content.readNBytes(DIGEST_SECTION + LAST_ZXID_SECTION + 1);
      content.reset();
      int left = trailer.length;
      if (left >= DIGEST_SECTION) {
        state.tree.deserializeZxidDigest(archive, zxid);
        intact &= sealed(in, archive);
        left -= DIGEST_SECTION;
      }
      if (left == LAST_ZXID_SECTION) {
        archive.readLong("lastZxid");
        intact &= sealed(in, archive);
        left = 0;
      }
      if (!intact || left != 0) {
        state.faults.add(path + " fails its checksum");
        return zxid;
      }
      return trailer.length == 0 ? zxid : Math.max(zxid, ByteBuffer.wrap(trailer).getLong());
    } catch (RuntimeException | SnappyError | StackOverflowError e) {
      throw new IOException("it does not parse", e);
    }
  }

  /** The header's database id, which ZooKeeper sets to -1 and never reads. */
  long databaseId() throws IOException {
    try (InputStream file = Files.newInputStream(path);
        InputStream in = decompress(file)) {
      return header(archive(in)).getDbid();
    }
  }

  private static FileHeader header(InputArchive archive) throws IOException {
    FileHeader header = new FileHeader();
    header.deserialize(archive, "header");
    if (header.getMagic() != FileSnap.SNAP_MAGIC) {
      throw new IOException("it is not a snapshot");
    }
    return header;
  }

  private static boolean sealed(CheckedInputStream in, InputArchive archive) throws IOException {
    long computed = in.getChecksum().getValue();
    long written = archive.readLong("checksum");
    return "/".equals(archive.readString("end")) && computed == written;
  }

  private InputArchive archive(InputStream in) throws IOException {
    boolean plain = mode() == SnapStream.StreamMode.CHECKED;
    int limit = plain ? (int) Math.min(Files.size(path), MAX_RECORD) : MAX_RECORD;
    return new BinaryInputArchive(new DataInputStream(in), limit, 0);
  }

  private InputStream decompress(InputStream file) throws IOException {
    InputStream buffered = new BufferedInputStream(file, BUFFER);
    return switch (mode()) {
      case GZIP -> new BufferedInputStream(new GZIPInputStream(buffered, BUFFER), BUFFER);
      case SNAPPY -> new BufferedInputStream(new SnappyInputStream(buffered), BUFFER);
      case CHECKED -> buffered;
    };
  }

  private SnapStream.StreamMode mode() {
    return SnapStream.getStreamMode(path.getFileName().toString());
  }
}
