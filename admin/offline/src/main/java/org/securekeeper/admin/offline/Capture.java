package org.securekeeper.admin.offline;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.jute.BinaryInputArchive;
import org.apache.jute.BinaryOutputArchive;
import org.apache.jute.InputArchive;
import org.apache.zookeeper.Quotas;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.owner.LedgerHistory;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.server.backup.Znode;
import org.securekeeper.server.provision.Statement;

/** Checks the tree that a replica sends, node by node, on its way into a backup. */
public final class Capture implements StoredTree {
  /** No ledger bounds this subtree, so a host could fill the owner's disk with it. */
  private static final long MAX_BYTES_OF_ZOOKEEPER = 64 << 20;

  private static final int FINDINGS_SHOWN = 5;

  /**
   * A session that the owner has just opened. Its password is random and new, so a state that has
   * its attach follows every write that was acknowledged before.
   */
  @SuppressWarnings("ArrayRecordComponent")
  public record Session(long id, byte[] password, byte[] principal) {
    @Override
    public String toString() {
      return "a session";
    }
  }

  private final DataInputStream in;
  private final InputArchive archive;
  private final long zxid;
  private final BackupWriter file;
  private final List<String> findings = new ArrayList<>();
  private final Set<String> awaited =
      new HashSet<>(Set.of(Quotas.procZookeeper, Quotas.quotaZookeeper));
  private long bytesOfZooKeeper;
  private String lastEphemeral = "";

  private Capture(DataInputStream replica, long zxid, BackupWriter file) {
    in = replica;
    archive = new BinaryInputArchive(in, BackupFile.MAX_NODE, 0);
    this.zxid = zxid;
    this.file = file;
  }

  /**
   * Signs the file only if all checks pass.
   *
   * @throws IOException whose message says what is wrong with this replica's answer
   * @throws UncheckedIOException if the file cannot be written
   */
  public static void write(
      OwnerState state,
      Session session,
      DataInputStream replica,
      OutputStream out,
      Consumer<String> progress)
      throws IOException {
    long zxid = replica.readLong();
    boolean proved = LedgerHistory.founding(state).isPresent();
    if (replica.readBoolean() != proved) {
      throw new ProtocolException(
          proved ? "it sends no ledger" : "it has a ledger, and the owner's folder has none");
    }
    try (OwnerKeys keys = new OwnerKeys(state);
        OwnersLedger ledger = proved ? new OwnersLedger(state.keyset()) : null) {
      if (ledger != null) {
        ledger.load(replica);
        requireFresh(state, ledger, session, zxid);
      }
      Capture tree = new Capture(replica, zxid, new BackupWriter(state, zxid, proved, out));
      tree.inspect(keys.current(), ledger, progress);
    }
  }

  @Override
  public long zxid() {
    return zxid;
  }

  @Override
  public int size() {
    return 0;
  }

  @Override
  public Iterator<Znode> iterator() {
    return Stream.generate(this::next).takeWhile(Objects::nonNull).iterator();
  }

  /** An export holds committed entries only, so the generation and the attach say all. */
  private static void requireFresh(
      OwnerState state, OwnersLedger ledger, Session session, long zxid) throws IOException {
    Statement statement = ledger.statement();
    if (!LedgerHistory.isInForce(state, statement)) {
      throw new ProtocolException("its ledger's state is not of the generation in force");
    }
    if (!ledger.hasAttach(session)) {
      throw new ProtocolException("its ledger's state is older than this command");
    }
    if (statement.committed().zxid() != zxid) {
      throw new ProtocolException("its tree is not at the zxid of its ledger");
    }
  }

  private void inspect(Encrypted form, @Nullable OwnersLedger ledger, Consumer<String> progress)
      throws IOException {
    try {
      new Inspection(this, form, "/", ledger, findings::add)
          .authenticate(new Progress(progress, "Copied", 0));
    } catch (Broken e) {
      throw e.cause;
    }
    if (!findings.isEmpty()) {
      List<String> shown = findings.subList(0, Math.min(findings.size(), FINDINGS_SHOWN));
      throw new ProtocolException(
          "its tree is wrong: " + String.join("; ", shown).replaceAll(" +", " "));
    }
    if (!awaited.isEmpty()) {
      throw new ProtocolException("its tree lacks a node of ZooKeeper's own");
    }
    file.finish();
  }

  /** The replica's failure, as opposed to the file's. */
  private static final class Broken extends RuntimeException {
    final IOException cause;

    Broken(IOException cause) {
      this.cause = cause;
    }
  }

  private @Nullable Znode next() {
    try {
      if (findings.size() >= FINDINGS_SHOWN || !in.readBoolean()) {
        return null;
      }
      Znode node = Znode.read(archive);
      if (NodePaths.within(node.path(), Quotas.procZookeeper)) {
        admitOutsider(node);
      }
      file.add(node);
      return node;
    } catch (IOException e) {
      throw new Broken(e);
    }
  }

  /** No ledger covers {@code /zookeeper}, and a server must still be able to start on it. */
  private void admitOutsider(Znode node) throws IOException {
    var size = new DataOutputStream(OutputStream.nullOutputStream());
    node.write(new BinaryOutputArchive(size));
    bytesOfZooKeeper += size.size();
    if (bytesOfZooKeeper > MAX_BYTES_OF_ZOOKEEPER) {
      throw new ProtocolException("it sends over 64 MiB of /zookeeper");
    }
    if (NodePaths.parent(node.path()).equals(lastEphemeral)
        || (NodePaths.isBuiltIn(node.path()) && node.stat().getEphemeralOwner() != 0)) {
      throw new ProtocolException("its /zookeeper is not one that ZooKeeper could have");
    }
    lastEphemeral = node.isEphemeral() ? node.path() : lastEphemeral;
    awaited.remove(node.path());
  }
}
