package org.securekeeper.server.ledger;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.securekeeper.base.FieldWriter;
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

  private interface Chunks<E extends Exception> {
    void take(byte[] chunk) throws E;
  }

  private ExportFile() {}

  /** Replies wait meanwhile. */
  static void write(Feed feed, DataOutputStream out) throws IOException {
    feed.inspect(
        tail -> {
          out.writeInt(MAGIC);
          out.writeInt(tail.size());
          for (Entry entry : tail) {
            Frames.write(out, entry.bytes());
          }
          export(feed.ledger, chunk -> Frames.write(out, chunk));
          return out;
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
    return feed(ledger, tail, onNewHead);
  }

  /** Gives a ledger another's state, with no need of a disk. */
  static Feed copy(Feed from, LedgerEnclave to, Runnable onNewHead) {
    return from.inspect(
        tail -> {
          export(from.ledger, chunk -> to.call(Op.IMPORT, chunk));
          return feed(to, tail, onNewHead);
        });
  }

  private static Feed feed(LedgerEnclave ledger, Iterable<Entry> tail, Runnable onNewHead) {
    Feed feed = new Feed(ledger, onNewHead);
    tail.forEach(feed::append);
    return feed;
  }

  private static <E extends Exception> void export(LedgerEnclave ledger, Chunks<E> taker) throws E {
    boolean done = false;
    for (int index = 0; !done; index++) {
      byte[] output = ledger.call(Op.EXPORT, new FieldWriter().i32(index).toBytes());
      taker.take(Arrays.copyOfRange(output, Integer.BYTES, output.length));
      done = flag(output);
    }
  }

  private static boolean flag(byte[] output) {
    return ByteBuffer.wrap(output).getInt() != 0;
  }
}
