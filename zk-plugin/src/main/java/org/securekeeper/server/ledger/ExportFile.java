package org.securekeeper.server.ledger;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.enclave.Op;

/**
 * A ledger's committed state, encrypted, and the entries beyond it. Those come too because a
 * replica that needs an export may have no log of them, and they may commit only once it has
 * endorsed them.
 */
final class ExportFile {
  /** "SKX1". */
  private static final int MAGIC = 0x534b5831;

  private static final long MAX_TAIL_BYTES = 64 << 20;

  private final Path folder;
  private final Path file;

  ExportFile(Path folder) {
    this.folder = folder;
    this.file = folder.resolve("export");
  }

  boolean exists() {
    return Files.exists(file);
  }

  DataInputStream open() throws IOException {
    return new DataInputStream(new BufferedInputStream(Files.newInputStream(file)));
  }

  synchronized void delete() throws IOException {
    Files.deleteIfExists(file);
  }

  /**
   * Replaces the file in one step. Replies wait while it is written, and not while it is synced.
   */
  synchronized void save(Feed feed) throws IOException {
    PrivateFiles.createFolder(folder);
    PrivateFiles.deleteDrafts(file);
    PrivateFiles.replace(
        file,
        (draft, disk) -> {
          var out = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(disk)));
          feed.inspect(tail -> write(feed.ledger, tail, out)).flush();
        });
  }

  /** Gives a ledger the state that {@code in} holds. */
  static Feed load(DataInputStream in, LedgerEnclave ledger, Runnable onNewHead)
      throws IOException {
    if (in.readInt() != MAGIC) {
      throw new ProtocolException("it is no export, or one of a later release");
    }
    List<Entry> tail = new ArrayList<>();
    long weight = 0;
    for (int count = in.readInt(); count > 0; count--) {
      Entry entry = new Entry(Frames.read(in));
      weight += entry.weight();
      if (entry.bytes().length < Entry.HEADER || weight > MAX_TAIL_BYTES) {
        throw new ProtocolException("its entries are damaged");
      }
      tail.add(entry);
    }
    for (boolean done = false; !done; ) {
      done = flag(ledger.call(Op.IMPORT, Frames.read(in)));
    }
    Feed feed = new Feed(ledger, onNewHead);
    tail.forEach(feed::append);
    return feed;
  }

  @Override
  public String toString() {
    return file.toString();
  }

  private static DataOutputStream write(
      LedgerEnclave ledger, Collection<Entry> tail, DataOutputStream out) throws IOException {
    out.writeInt(MAGIC);
    out.writeInt(tail.size());
    for (Entry entry : tail) {
      Frames.write(out, entry.bytes());
    }
    for (int index = 0; ; index++) {
      byte[] output = ledger.call(Op.EXPORT, new FieldWriter().i32(index).toBytes());
      Frames.write(out, Arrays.copyOfRange(output, Integer.BYTES, output.length));
      if (flag(output)) {
        return out;
      }
    }
  }

  private static boolean flag(byte[] output) {
    return ByteBuffer.wrap(output).getInt() != 0;
  }
}
