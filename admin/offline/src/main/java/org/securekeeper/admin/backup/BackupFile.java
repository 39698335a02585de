package org.securekeeper.admin.backup;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.Arrays;
import java.util.HexFormat;
import org.bouncycastle.jcajce.provider.digest.SHA256;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.EpochCipher;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.base.FieldReader;

/** The file of docs/backup.md. Both directions hold one block in memory. */
final class BackupFile {
  private static final int MAGIC = 0x534b424b; // "SKBK"
  private static final int FORMAT = 1;
  private static final int ID_BYTES = 16;
  private static final int BLOCK_BYTES = 256 << 10;
  private static final int MAX_BLOCK = 80 << 20;
  private static final int SIGNATURE_BYTES = 64;
  private static final String LABEL = "backup";
  private static final SecureRandom RANDOM = new SecureRandom();

  interface Visitor {
    void visit(Node node) throws IOException, InterruptedException;
  }

  private final OwnerState state;
  private final MessageDigest digest = new SHA256.Digest();
  private final DataOutputStream out;
  private final EpochCipher cipher;
  private final ByteArrayOutputStream block = new ByteArrayOutputStream();
  private long blocks;
  private long nodes;

  /** Begins a backup. */
  BackupFile(OwnerState state, OutputStream file) throws IOException {
    this.state = state;
    byte[] id = new byte[ID_BYTES];
    RANDOM.nextBytes(id);
    int epoch = state.keyset().writeEpoch();
    cipher = EpochCipher.of(state, epoch, LABEL, id).orElseThrow();
    out = new DataOutputStream(new DigestOutputStream(file, digest));
    out.writeInt(MAGIC);
    out.writeInt(FORMAT);
    out.write(state.clusterId());
    out.writeInt(epoch);
    out.write(id);
    out.writeLong(Instant.now().getEpochSecond());
  }

  /** A parent comes before its children. */
  void add(Node node) throws IOException {
    block.writeBytes(node.encode());
    nodes++;
    if (block.size() >= BLOCK_BYTES) {
      endBlock();
    }
  }

  void finish() throws IOException {
    endBlock();
    out.writeInt(0);
    out.writeLong(nodes);
    out.write(state.ownerKey().signBackup(digest.digest()));
    out.flush();
  }

  /** Each node is genuine when it is visited. The file is known to be whole only on return. */
  static Backup.Summary read(OwnerState state, Path file, Visitor visitor)
      throws IOException, InterruptedException {
    MessageDigest digest = new SHA256.Digest();
    try (var in =
        new DataInputStream(
            new DigestInputStream(new BufferedInputStream(Files.newInputStream(file)), digest))) {
      EpochCipher cipher = readHeader(state, file, in);
      long time = in.readLong();
      long nodes = 0;
      long number = 0;
      for (int length = in.readInt(); length != 0; length = in.readInt()) {
        if (length < 0 || length > MAX_BLOCK) {
          throw damaged(file);
        }
        byte[] plain =
            cipher.open(number++, in.readNBytes(length)).orElseThrow(() -> damaged(file));
        for (var block = new FieldReader(ByteBuffer.wrap(plain)); block.remaining() > 0; nodes++) {
          visitor.visit(Node.read(block));
        }
      }
      long count = in.readLong();
      byte[] root = digest.digest();
      byte[] signature = in.readNBytes(SIGNATURE_BYTES + 1);
      if (count != nodes || !state.ownerKey().signedBackup(root, signature)) {
        throw damaged(file);
      }
      return new Backup.Summary(nodes, Instant.ofEpochSecond(time), HexFormat.of().formatHex(root));
    } catch (EOFException e) {
      throw damaged(file);
    }
  }

  private static EpochCipher readHeader(OwnerState state, Path file, DataInputStream in)
      throws IOException {
    if (in.readInt() != MAGIC) {
      throw new CommandException(
          file + " is not a backup. Give a file that 'securekeeper backup' wrote.");
    }
    if (in.readInt() != FORMAT) {
      throw new CommandException(file + " is of a later release. Upgrade SecureKeeper.");
    }
    if (!Arrays.equals(in.readNBytes(ID_BYTES), state.clusterId())) {
      throw new CommandException(file + " is another cluster's backup. Check --owner.");
    }
    return EpochCipher.of(state, in.readInt(), LABEL, in.readNBytes(ID_BYTES))
        .orElseThrow(
            () ->
                new CommandException(
                    file + " is under a key that this folder lacks. Use the newest owner.json."));
  }

  private void endBlock() throws IOException {
    byte[] sealed = cipher.seal(blocks++, block.toByteArray());
    block.reset();
    out.writeInt(sealed.length);
    out.write(sealed);
  }

  private static CommandException damaged(Path file) {
    return new CommandException(file + " is altered or cut short. Use another backup.");
  }
}
