package org.securekeeper.admin.offline;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.jute.BinaryInputArchive;
import org.apache.jute.InputArchive;
import org.apache.jute.Record;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.txn.CheckVersionTxn;
import org.apache.zookeeper.txn.CloseSessionTxn;
import org.apache.zookeeper.txn.CreateContainerTxn;
import org.apache.zookeeper.txn.CreateSessionTxn;
import org.apache.zookeeper.txn.CreateTTLTxn;
import org.apache.zookeeper.txn.CreateTxn;
import org.apache.zookeeper.txn.DeleteTxn;
import org.apache.zookeeper.txn.ErrorTxn;
import org.apache.zookeeper.txn.MultiTxn;
import org.apache.zookeeper.txn.SetACLTxn;
import org.apache.zookeeper.txn.SetDataTxn;
import org.apache.zookeeper.txn.Txn;
import org.apache.zookeeper.txn.TxnDigest;
import org.apache.zookeeper.txn.TxnHeader;
import org.jspecify.annotations.Nullable;

/**
 * One logged transaction. ZooKeeper's tree applies it, but it is parsed here: ZooKeeper's parser
 * obeys this JVM's {@code jute.maxbuffer}, and drops the parts of a multi that are longer without
 * an error.
 */
record Transaction(TxnHeader header, @Nullable Record body, @Nullable TxnDigest digest) {
  private static final int DIGEST_BYTES = 12;

  static Transaction parse(byte[] bytes) throws IOException {
    var in = new ByteArrayInputStream(bytes);
    InputArchive archive = archive(in);
    TxnHeader header = new TxnHeader();
    header.deserialize(archive, "header");
    Record body =
        header.getType() == OpCode.closeSession ? closedPaths(in) : body(header.getType(), archive);
    TxnDigest digest = null;
    if (in.available() == DIGEST_BYTES) {
      digest = new TxnDigest();
      digest.deserialize(archive, "digest");
    }
    return new Transaction(header, body, digest);
  }

  long zxid() {
    return header.getZxid();
  }

  /** Returns false if the transaction carries ZooKeeper's digest and the tree then has another. */
  boolean applyTo(FolderState state) throws IOException {
    Record applied = body;
    if (body instanceof MultiTxn multi) {
      applyParts(multi.getTxns(), state);
      applied = new MultiTxn(List.of());
    } else if (body instanceof CreateSessionTxn session) {
      state.sessions.put(header.getClientId(), session.getTimeOut());
    } else if (header.getType() == OpCode.closeSession) {
      state.sessions.remove(header.getClientId());
    }
    // Errors are expected here: a snapshot may hold the result of a later transaction already.
    state.tree.processTxn(header, applied);
    // Not ZooKeeper's compareDigest, which would log the transaction with its plaintext.
    return digest == null
        || digest.getVersion() != SnapshotWriter.DIGEST_VERSION
        || state.tree.getDigestFromLoadedSnapshot() != null
        || digest.getTreeDigest() == state.tree.getTreeDigest();
  }

  private void applyParts(List<Txn> parts, FolderState state) throws IOException {
    if (parts.stream().anyMatch(part -> part.getType() == OpCode.error)) {
      return;
    }
    List<Record> bodies = new ArrayList<>();
    for (Txn part : parts) {
      bodies.add(body(part.getType(), archive(new ByteArrayInputStream(part.getData()))));
    }
    for (int i = 0; i < parts.size(); i++) {
      var partHeader =
          new TxnHeader(
              header.getClientId(),
              header.getCxid(),
              zxid(),
              header.getTime(),
              parts.get(i).getType());
      state.tree.processTxn(partHeader, bodies.get(i), true);
    }
  }

  /** Before 3.6, or with {@code closeSessionTxn.enabled=false}, a close lists no paths. */
  private static @Nullable Record closedPaths(ByteArrayInputStream in) {
    in.mark(0);
    try {
      Record paths = body(OpCode.closeSession, archive(in));
      if (in.available() == 0 || in.available() == DIGEST_BYTES) {
        return paths;
      }
    } catch (IOException absent) {
      // What follows the header is a digest, or nothing.
    }
    in.reset();
    return null;
  }

  private static Record body(int type, InputArchive archive) throws IOException {
    Record body =
        switch (type) {
          case OpCode.createSession -> new CreateSessionTxn();
          case OpCode.closeSession -> new CloseSessionTxn();
          case OpCode.create, OpCode.create2 -> new CreateTxn();
          case OpCode.createTTL -> new CreateTTLTxn();
          case OpCode.createContainer -> new CreateContainerTxn();
          case OpCode.delete, OpCode.deleteContainer -> new DeleteTxn();
          case OpCode.setData, OpCode.reconfig -> new SetDataTxn();
          case OpCode.setACL -> new SetACLTxn();
          case OpCode.check -> new CheckVersionTxn();
          case OpCode.error -> new ErrorTxn();
          case OpCode.multi -> new MultiTxn();
          default -> throw new IOException("unknown transaction type " + type);
        };
    body.deserialize(archive, "body");
    return body;
  }

  private static InputArchive archive(ByteArrayInputStream in) {
    return new BinaryInputArchive(new DataInputStream(in), in.available(), 0);
  }
}
