package org.securekeeper.admin.offline;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.owner.Keyset;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.server.backup.Znode;
import org.securekeeper.server.ledger.ExportFile;
import org.securekeeper.server.ledger.LedgerForms;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Statement;

/**
 * A ledger in the owner's process, run by the core's own code. Its model is outside Java's heap.
 */
final class OwnersLedger implements AutoCloseable {
  /** In the order of the native library's numbers. */
  enum Match {
    SAME,
    UNKNOWN,
    OTHER_VALUE,
    OTHER_CHILDREN,
    OTHER_STAT
  }

  private static final int IMPORT = 20;
  private static final int PLANT = 21;
  private static final int STEP = 22;
  private static final int STATE = 23;
  private static final int EXPORT = 24;
  private static final int RESIGN = 25;
  private static final int RUN_TAIL = 26;
  private static final int COMPARE = 27;
  private static final int UNMATCHED = 28;
  private static final int HAS_ATTACH = 29;

  /** A call that is repeated for lack of room would run twice. */
  private static final int LONGEST_ANSWER = 4 << 20;

  /** Of a chunk's number, in its header. */
  private static final int INDEX_AT = 17;

  private static final Match[] MATCHES = Match.values();

  private final CoreLibrary core;

  OwnersLedger(Keyset keys) {
    core = new CoreLibrary(keys.encode(), Policy.NONE);
    core.reserve(LONGEST_ANSWER);
  }

  /** Takes an export's committed state, and returns the entries that lie beyond it. */
  List<byte[]> load(DataInputStream export) throws IOException {
    int[] index = {0};
    return ExportFile.read(
        export,
        chunk -> {
          // A ledger starts again at any first chunk, so a host could repeat that for ever.
          if (chunk.length < INDEX_AT + Integer.BYTES
              || ByteBuffer.wrap(chunk).getInt(INDEX_AT) != index[0]++) {
            throw new ProtocolException("the ledger's state is damaged");
          }
          return call(IMPORT, new FieldWriter().raw(chunk), OwnersLedger::rest);
        });
  }

  /** Takes entries and resignations under the owner's founding, if there is one. */
  void step(byte @Nullable [] founding, List<byte[]> entries, List<byte[]> resignations)
      throws ProtocolException {
    FieldWriter input =
        new FieldWriter().bytes(founding == null ? Founding.PAUSED.encode() : founding);
    entries.forEach(entry -> input.i32(1).bytes(entry));
    resignations.forEach(resignation -> input.i32(4).bytes(resignation));
    call(STEP, input, OwnersLedger::rest);
  }

  Statement statement() throws ProtocolException {
    return Statement.decode(call(STATE, new FieldWriter(), OwnersLedger::rest));
  }

  /** Runs the entries that are not committed. The statement means nothing afterwards. */
  void runTail() throws ProtocolException {
    call(RUN_TAIL, new FieldWriter(), OwnersLedger::rest);
  }

  /** Each node may be given once. Those in {@code /zookeeper} always match. */
  Match compare(Znode node) throws ProtocolException {
    FieldWriter input = new FieldWriter().raw(describe(node)).i32(node.childCount());
    return MATCHES[call(COMPARE, input, FieldReader::i32)];
  }

  /** How many of the model's nodes have not been compared. */
  long unmatched() throws ProtocolException {
    return call(UNMATCHED, new FieldWriter(), FieldReader::i64);
  }

  boolean hasAttach(Capture.Session session) throws ProtocolException {
    FieldWriter input =
        new FieldWriter().i64(session.id()).bytes(session.password()).bytes(session.principal());
    return call(HAS_ATTACH, input, FieldReader::i32) != 0;
  }

  /** Adds a node to a new ledger, after its parent. */
  void plant(Znode node) throws ProtocolException {
    plant(0, false, List.of(describe(node)));
  }

  Statement endPlanting(long zxid) throws ProtocolException {
    plant(zxid, true, List.of());
    return statement();
  }

  byte[] resign() throws ProtocolException {
    return call(RESIGN, new FieldWriter(), OwnersLedger::rest);
  }

  void export(DataOutputStream out) throws IOException {
    ExportFile.write(
        List.of(), index -> call(EXPORT, new FieldWriter().raw(index), OwnersLedger::rest), out);
  }

  @Override
  public void close() {
    core.close();
  }

  private static byte[] describe(Znode node) {
    return LedgerForms.describe(node.path(), node.data(), node.stat(), node.isEphemeral());
  }

  private void plant(long zxid, boolean last, List<byte[]> nodes) throws ProtocolException {
    FieldWriter input = new FieldWriter().i64(zxid).i32(last ? 1 : 0).i32(0);
    call(PLANT, input.list(nodes, FieldWriter::raw), OwnersLedger::rest);
  }

  private <T> T call(int op, FieldWriter input, FieldReader.Item<T> answer)
      throws ProtocolException {
    try {
      return core.call(op, input, answer);
    } catch (IllegalArgumentException refused) {
      throw new ProtocolException("the ledger's state is damaged, or is under other keys");
    }
  }

  private static byte[] rest(FieldReader in) throws ProtocolException {
    return in.raw(in.remaining());
  }
}
