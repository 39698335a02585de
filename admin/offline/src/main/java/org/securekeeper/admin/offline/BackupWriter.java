package org.securekeeper.admin.offline;

import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Instant;
import org.apache.commons.io.output.UnsynchronizedByteArrayOutputStream;
import org.apache.jute.BinaryOutputArchive;
import org.apache.jute.OutputArchive;
import org.securekeeper.admin.owner.EpochCipher;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.server.backup.Znode;

/** Writes a {@link BackupFile}. Its failures are unchecked, so that none passes for a replica's. */
final class BackupWriter {
  /** The JDK's AES-GCM takes the CPU's own instructions only after thousands of calls. */
  private static final int BLOCK_BYTES = 16 << 10;

  private static final SecureRandom RANDOM = new SecureRandom();

  private interface Write {
    void run() throws IOException;
  }

  private final OwnerState state;
  private final MessageDigest digest = HashTree.sha256();
  private final DataOutputStream out;
  private final EpochCipher cipher;
  private final UnsynchronizedByteArrayOutputStream block =
      UnsynchronizedByteArrayOutputStream.builder().setBufferSize(2 * BLOCK_BYTES).get();
  private final OutputArchive archive = BinaryOutputArchive.getArchive(block);
  private long blocks;
  private long nodes;

  BackupWriter(OwnerState state, long zxid, boolean proved, OutputStream file) {
    this.state = state;
    byte[] id = new byte[BackupFile.ID_BYTES];
    RANDOM.nextBytes(id);
    int epoch = state.keyset().writeEpoch();
    cipher = EpochCipher.of(state, epoch, BackupFile.LABEL, id).orElseThrow();
    out = new DataOutputStream(new DigestOutputStream(file, digest));
    write(
        () -> {
          out.writeInt(BackupFile.MAGIC);
          out.writeInt(BackupFile.FORMAT);
          out.write(state.clusterId());
          out.writeInt(epoch);
          out.write(id);
          out.writeLong(Instant.now().getEpochSecond());
          out.writeLong(zxid);
          out.writeBoolean(proved);
        });
  }

  void add(Znode node) {
    write(
        () -> {
          node.write(archive);
          nodes++;
          if (block.size() >= BLOCK_BYTES) {
            endBlock();
          }
        });
  }

  void finish() {
    write(
        () -> {
          endBlock();
          out.writeInt(0);
          out.writeLong(nodes);
          out.write(state.ownerKey().signBackup(digest.digest()));
          out.flush();
        });
  }

  private void endBlock() throws IOException {
    byte[] sealed = cipher.seal(blocks++, block.toByteArray());
    block.reset();
    out.writeInt(sealed.length);
    out.write(sealed);
  }

  private static void write(Write write) {
    try {
      write.run();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
