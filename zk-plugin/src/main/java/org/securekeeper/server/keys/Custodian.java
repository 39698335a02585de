package org.securekeeper.server.keys;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.server.provision.Answer;
import org.securekeeper.server.provision.Custody;
import org.securekeeper.server.provision.Request;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the owner's receipt and deposit. They have files of their own, so that they outlast the
 * sealed file and the enclave's measurement.
 */
final class Custodian {
  private static final Logger LOG = LoggerFactory.getLogger(Custodian.class);

  private final Path stateDir;
  private final Path receiptFile;
  private final Path depositFile;
  private byte[] receipt;
  private byte[] deposit;
  private byte[] heartbeat = {};
  private int wantedFrom = -1;
  private boolean saved = true;
  private String problem = "";

  Custodian(Path stateDir) {
    this.stateDir = stateDir;
    receiptFile = stateDir.resolve("receipt");
    depositFile = stateDir.resolve(Custody.FILE);
    receipt = read(receiptFile, Request.MAX_RECEIPT_BYTES);
    deposit = read(depositFile, Custody.MAX_DEPOSIT_BYTES);
  }

  Custody show() {
    int from = wantedFrom < 0 ? deposit.length : Math.min(wantedFrom, deposit.length);
    byte[] piece =
        Arrays.copyOfRange(deposit, from, Math.min(deposit.length, from + Custody.PIECE_BYTES));
    return new Custody(receipt, heartbeat, deposit.length, from, piece);
  }

  /** Takes what an answer brings, and returns whether the owner wants the next piece. */
  boolean take(Answer answer) {
    if (answer.heartbeat().length > 0) {
      heartbeat = answer.heartbeat();
    }
    if (answer.receipt().length > 0) {
      receipt = answer.receipt();
      deposit = answer.deposit();
      saved = false;
    }
    save();
    wantedFrom = answer.wantsFrom();
    return wantedFrom >= 0;
  }

  /** Empty if all is on the disk. */
  String problem() {
    return problem;
  }

  void save() {
    if (saved && (deposit.length == 0 || Files.exists(depositFile))) {
      return;
    }
    try {
      PrivateFiles.createFolder(stateDir);
      // In this order, no receipt names a state that the deposit lacks.
      PrivateFiles.write(depositFile, ByteBuffer.wrap(deposit));
      PrivateFiles.write(receiptFile, ByteBuffer.wrap(receipt));
      saved = true;
      problem = "";
    } catch (IOException e) {
      problem =
          problem.isEmpty() ? "cannot save the owner's deposit " + depositFile + ": " + e : problem;
    }
  }

  private static byte[] read(Path file, int limit) {
    if (Files.exists(file)) {
      try (InputStream in = Files.newInputStream(file)) {
        return in.readNBytes(limit);
      } catch (IOException e) {
        LOG.warn("Cannot read {} ({}). The owner will replace it", file, e.toString());
      }
    }
    return new byte[0];
  }
}
