package org.securekeeper.server.ledger;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.enclave.Op;

/**
 * A ledger's committed state, encrypted, and the entries beyond it. Those come too because a
 * replica that needs an export may have no log of them, and they may commit only once it has
 * endorsed them.
 */
public final class ExportFile {
  /** "SKX1". */
  private static final int MAGIC = 0x534b5831;

  static final long MAX_TAIL_BYTES = 64 << 20;

  /** One of a ledger's calls, in an enclave or in the owner's process. */
  public interface Call<E extends Exception> {
    byte[] run(byte[] input) throws E;
  }

  private interface Chunks<E extends Exception> {
    void take(byte[] chunk) throws E;
  }

  private ExportFile() {}

  /** Returns the zxid of the committed state. Replies wait only for one chunk at a time. */
  static long write(Feed feed, DataOutputStream out) throws IOException {
    record Start(List<byte[]> tail, long zxid, Queue<byte[]> chunk) {}
    LedgerEnclave ledger = feed.ledger;
    synchronized (ledger.exporting) {
      Start start =
          feed.inspect(
              tail ->
                  new Start(
                      tail.stream().map(Entry::bytes).toList(),
                      feed.progress().committedZxid(),
                      new ArrayDeque<>(List.of(ledger.call(Op.EXPORT, index(0))))));
      try {
        write(
            start.tail,
            index -> start.chunk.isEmpty() ? ledger.call(Op.EXPORT, index) : start.chunk.remove(),
            out);
      } catch (IOException | RuntimeException | Error e) {
        abandon(ledger);
        throw e;
      }
      return start.zxid;
    }
  }

  /** Else the ledger would go on keeping old copies of the nodes that change. */
  private static void abandon(LedgerEnclave ledger) {
    try {
      ledger.call(Op.EXPORT, index(-1));
    } catch (EnclaveException outOfTurn) {
      // This is how it says that the export has ended.
    }
  }

  private static byte[] index(int index) {
    return new FieldWriter().i32(index).toBytes();
  }

  public static void write(List<byte[]> tail, Call<IOException> export, DataOutputStream out)
      throws IOException {
    out.writeInt(MAGIC);
    writeTail(tail, out);
    export(export, chunk -> Frames.write(out, chunk));
  }

  static void writeTail(List<byte[]> tail, DataOutputStream out) throws IOException {
    out.writeInt(tail.size());
    for (byte[] entry : tail) {
      Frames.write(out, entry);
    }
  }

  /** Gives a ledger the state that {@code in} holds. */
  static Feed load(DataInputStream in, LedgerEnclave ledger, Runnable onNewHead)
      throws IOException {
    List<byte[]> tail = read(in, chunk -> ledger.call(Op.IMPORT, chunk));
    return feed(ledger, tail.stream().map(Entry::new).toList(), onNewHead);
  }

  /** Reads just to the export's end, and returns the entries that are not committed. */
  public static List<byte[]> read(DataInputStream in, Call<IOException> importer)
      throws IOException {
    if (in.readInt() != MAGIC) {
      throw new ProtocolException("it is no export, or one of a later release");
    }
    List<byte[]> tail = readTail(in);
    for (boolean done = false; !done; ) {
      done = flag(importer.run(Frames.read(in)));
    }
    return tail;
  }

  static List<byte[]> readTail(DataInputStream in) throws IOException {
    List<byte[]> tail = new ArrayList<>();
    long weight = 0;
    for (int count = in.readInt(); count > 0; count--) {
      Entry entry = new Entry(Frames.read(in));
      weight += entry.weight();
      if (entry.bytes().length < Entry.HEADER || weight > MAX_TAIL_BYTES) {
        throw new ProtocolException("its entries are damaged");
      }
      tail.add(entry.bytes());
    }
    return tail;
  }

  /** Gives a ledger another's state, with no need of a disk. */
  static Feed copy(Feed from, LedgerEnclave to, Runnable onNewHead) {
    synchronized (from.ledger.exporting) {
      return from.inspect(
          tail -> {
            export(input -> from.ledger.call(Op.EXPORT, input), chunk -> to.call(Op.IMPORT, chunk));
            return feed(to, tail, onNewHead);
          });
    }
  }

  private static Feed feed(LedgerEnclave ledger, Iterable<Entry> tail, Runnable onNewHead) {
    Feed feed = new Feed(ledger, onNewHead);
    tail.forEach(feed::append);
    return feed;
  }

  private static <E extends Exception> void export(Call<E> ledger, Chunks<E> taker) throws E {
    boolean done = false;
    for (int index = 0; !done; index++) {
      byte[] output = ledger.run(index(index));
      taker.take(Arrays.copyOfRange(output, Integer.BYTES, output.length));
      done = flag(output);
    }
  }

  private static boolean flag(byte[] output) {
    return ByteBuffer.wrap(output).getInt() != 0;
  }
}
