package org.securekeeper.server.ledger;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.zookeeper.server.persistence.FileTxnSnapLog;
import org.apache.zookeeper.server.persistence.SnapshotInfo;
import org.apache.zookeeper.server.persistence.TxnLog.TxnIterator;
import org.apache.zookeeper.server.persistence.Util;
import org.apache.zookeeper.server.quorum.QuorumPeer;
import org.securekeeper.base.PrivateFiles;

/** The real {@link Disk}. */
record DataFolder(Path folder, FileTxnSnapLog storage) implements Disk {
  @Override
  public boolean has(String name) {
    return Files.exists(folder.resolve(name));
  }

  @Override
  public List<String> names() throws IOException {
    PrivateFiles.createFolder(folder);
    try (Stream<Path> files = Files.list(folder)) {
      return files.map(file -> file.getFileName().toString()).toList();
    }
  }

  @Override
  public DataInputStream open(String name) throws IOException {
    return new DataInputStream(new BufferedInputStream(Files.newInputStream(folder.resolve(name))));
  }

  @Override
  public void write(String name, Content content) throws IOException {
    PrivateFiles.createFolder(folder);
    PrivateFiles.deleteDrafts(folder.resolve(name));
    PrivateFiles.replace(folder.resolve(name), (draft, file) -> write(content, file));
  }

  @Override
  public InputStream spool(Content content) throws IOException {
    PrivateFiles.createFolder(folder);
    FileChannel file =
        FileChannel.open(
            Files.createTempFile(folder, "outgoing", null), READ, WRITE, DELETE_ON_CLOSE);
    try {
      write(content, file);
      return Channels.newInputStream(file.position(0));
    } catch (IOException | RuntimeException e) {
      file.close();
      throw e;
    }
  }

  private static void write(Content content, WritableByteChannel file) throws IOException {
    var out = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file)));
    content.writeTo(out);
    out.flush();
  }

  @Override
  public void writeOver(String room, String name, byte[] content) throws IOException {
    try (FileChannel file = FileChannel.open(folder.resolve(room), WRITE)) {
      for (ByteBuffer rest = ByteBuffer.wrap(content); rest.hasRemaining(); ) {
        file.write(rest);
      }
      file.truncate(content.length).force(true);
    }
    Files.move(folder.resolve(room), folder.resolve(name), ATOMIC_MOVE);
    PrivateFiles.force(folder);
  }

  @Override
  public void delete(String name) throws IOException {
    Files.deleteIfExists(folder.resolve(name));
  }

  @Override
  public NavigableSet<Long> snapshots() throws IOException {
    NavigableSet<Long> zxids = new TreeSet<>();
    for (File file : storage.findNRecentSnapshots(Integer.MAX_VALUE)) {
      zxids.add(Util.getZxidFromName(file.getName(), "snapshot"));
    }
    return zxids;
  }

  @Override
  public long lastSnapshot() {
    SnapshotInfo snapshot = storage.getLastSnapshotInfo();
    return snapshot == null ? 0 : snapshot.zxid;
  }

  @Override
  public long epoch() throws IOException {
    Path file = storage.getSnapDir().toPath().resolve(QuorumPeer.CURRENT_EPOCH_FILENAME);
    return Files.exists(file) ? Long.parseLong(Files.readString(file).strip()) : 0;
  }

  @Override
  public void readLog(long from, Predicate<Entry> reader) throws IOException {
    try (TxnIterator log = storage.readTxnLog(from)) {
      boolean more = log.getHeader() != null;
      while (more) {
        more = reader.test(Entry.of(log.getHeader(), log.getTxn())) && log.next();
      }
    }
  }
}
