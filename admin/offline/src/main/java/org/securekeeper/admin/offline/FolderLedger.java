package org.securekeeper.admin.offline;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ProtocolException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.zookeeper.server.util.ZxidUtils;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.owner.Keyset;
import org.securekeeper.server.backup.DataFiles;
import org.securekeeper.server.ledger.LedgerForms;
import org.securekeeper.server.provision.Statement;

/**
 * A data folder's ledger, brought up to its tree: the export, and then the log.
 *
 * @param statement what the ledger could prove before it ran the entries that are not committed
 */
record FolderLedger(OwnersLedger ledger, Statement statement) implements AutoCloseable {
  private static final int BATCH = 1024;
  private static final int MAX_RESIGNATIONS_BYTES = 1 << 16;

  /**
   * @param all the folders whose resignations count
   * @throws ProtocolException with the reason why no ledger can vouch for this folder
   */
  static FolderLedger of(
      DataFolder folder, long zxid, List<DataFolder> all, Keyset keys, byte @Nullable [] founding)
      throws IOException {
    Path export = folder.ledgerFile(DataFiles.EXPORT);
    if (!Files.isRegularFile(export)) {
      throw new ProtocolException("it has no ledger/export");
    }
    OwnersLedger ledger = new OwnersLedger(keys);
    try (var in = new DataInputStream(new BufferedInputStream(Files.newInputStream(export)))) {
      List<byte[]> tail = ledger.load(in);
      ledger.step(founding, tail, List.of());
      replay(folder, zxid, ledger, founding);
      ledger.step(founding, List.of(), resignations(all));
      Statement statement = ledger.statement();
      ledger.runTail();
      return new FolderLedger(ledger, statement);
    } catch (IOException e) {
      ledger.close();
      throw e instanceof ProtocolException known
          ? known
          : new ProtocolException("its ledger/export cannot be read: " + e);
    }
  }

  @Override
  public void close() {
    ledger.close();
  }

  private static void replay(
      DataFolder folder, long goal, OwnersLedger ledger, byte @Nullable [] founding)
      throws IOException {
    long[] last = {ledger.statement().head().zxid()};
    List<byte[]> entries = new ArrayList<>();
    try {
      folder.readLog(
          last[0],
          txn -> {
            boolean follows =
                txn.zxid() == last[0] + 1
                    || (txn.zxid() > last[0] && ZxidUtils.getCounterFromZxid(txn.zxid()) == 1);
            if (follows) {
              entries.add(LedgerForms.entry(txn.header(), txn.body()));
              last[0] = txn.zxid();
            }
          });
      for (int from = 0; from < entries.size(); from += BATCH) {
        ledger.step(
            founding, entries.subList(from, Math.min(entries.size(), from + BATCH)), List.of());
      }
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
    // A counter of zero marks the start of an epoch, which is no transaction.
    if (last[0] > goal || (last[0] < goal && ZxidUtils.getCounterFromZxid(goal) != 0)) {
      throw new ProtocolException(
          "its ledger's state leads to zxid 0x%x, and its tree is at 0x%x"
              .formatted(last[0], goal));
    }
  }

  private static List<byte[]> resignations(List<DataFolder> folders) {
    List<byte[]> all = new ArrayList<>();
    for (DataFolder folder : folders) {
      try (var file = Files.newInputStream(folder.ledgerFile(DataFiles.RESIGNATIONS))) {
        all.addAll(LedgerForms.readResignations(file.readNBytes(MAX_RESIGNATIONS_BYTES)));
      } catch (IOException missingOrDamaged) {
        // The other folders may prove the stop without it.
      }
    }
    return all;
  }
}
