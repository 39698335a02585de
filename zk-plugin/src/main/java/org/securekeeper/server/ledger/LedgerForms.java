package org.securekeeper.server.ledger;

import java.io.IOException;
import java.util.List;
import org.apache.jute.Record;
import org.apache.zookeeper.data.StatPersisted;
import org.apache.zookeeper.txn.MultiTxn;
import org.apache.zookeeper.txn.TxnHeader;
import org.jspecify.annotations.Nullable;

/** The bytes that a host gives a ledger and keeps for it, for the owner's tools to make alike. */
public final class LedgerForms {
  private LedgerForms() {}

  public static byte[] entry(TxnHeader header, @Nullable Record txn) {
    return Entry.of(header, txn == null ? new MultiTxn(List.of()) : txn).bytes();
  }

  /** A node as {@code PLANT} takes it. */
  public static byte[] describe(
      String path, byte @Nullable [] data, StatPersisted stat, boolean ephemeral) {
    return Planting.describe(path, data, stat, ephemeral);
  }

  public static List<byte[]> readResignations(byte[] file) throws IOException {
    return Shelf.decode(file);
  }

  public static byte[] resignations(byte[] only) {
    return Shelf.encode(List.of(only));
  }
}
