package org.securekeeper.admin.offline;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.commons.io.input.UnsynchronizedByteArrayInputStream;
import org.apache.jute.BinaryInputArchive;
import org.apache.jute.InputArchive;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.StatPersisted;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.EpochCipher;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.server.backup.Znode;

/**
 * Reads the file of docs/backup.md, a block at a time. Each node of a walk is genuine, and a walk
 * that reaches its end has checked the signature. One walk may be under way at a time.
 */
public final class BackupFile implements StoredTree, Closeable {
  static final int MAGIC = 0x534b424b; // "SKBK"
  static final int FORMAT = 2;
  static final int ID_BYTES = 16;
  static final String LABEL = "backup";
  static final int MAX_NODE = 64 << 20;

  private static final int MAX_BLOCK = 80 << 20;
  private static final int SIGNATURE_BYTES = 64;

  private record Header(int format, int epoch, String id, long time, long zxid, boolean proved) {}

  private final OwnerState state;
  private final Path file;
  private final FileChannel channel;
  private final Header header;
  private final EpochCipher cipher;
  private final long size;
  private String root = "";

  private BackupFile(OwnerState state, Path file, FileChannel channel) throws IOException {
    this.state = state;
    this.file = file;
    this.channel = channel;
    DataInputStream in = new DataInputStream(Channels.newInputStream(channel));
    header = readHeader(in);
    cipher =
        EpochCipher.of(state, header.epoch, LABEL, HexFormat.of().parseHex(header.id))
            .orElseThrow(
                () ->
                    new CommandException(
                        file
                            + " is under a key that this folder lacks. Use the newest owner.json."));
    channel.position(Math.max(0, channel.size() - SIGNATURE_BYTES - Long.BYTES));
    size = in.readLong();
    if (size < 1 || size > Math.min(channel.size(), Integer.MAX_VALUE)) {
      throw damaged(file);
    }
  }

  /** Nothing that the file says of itself is proved before a walk has ended. */
  public static BackupFile open(OwnerState state, Path file) throws IOException {
    if (!Files.isRegularFile(file)) {
      throw new CommandException(
          file + " is not a file. Give one that 'securekeeper backup' wrote.");
    }
    FileChannel channel = FileChannel.open(file);
    try {
      return new BackupFile(state, file, channel);
    } catch (EOFException e) {
      channel.close();
      throw damaged(file);
    } catch (IOException | RuntimeException e) {
      channel.close();
      throw e;
    }
  }

  /** Walks the whole file, and returns how many of its nodes are {@code counted}. */
  public long check(Predicate<Znode> counted, Consumer<String> listener) {
    Progress progress = new Progress(listener, "Checking", size);
    long count = 0;
    for (Znode node : this) {
      count += counted.test(node) ? 1 : 0;
      progress.step();
    }
    return count;
  }

  /** 0 in format 1, whose nodes were each read at their own moment. */
  @Override
  public long zxid() {
    return header.zxid;
  }

  @Override
  public int size() {
    return (int) size;
  }

  public Instant time() {
    return Instant.ofEpochSecond(header.time);
  }

  /** Whether the tree was checked against the ledger when it was taken. */
  public boolean proved() {
    return header.proved;
  }

  /** The SHA-256 that the owner signed, in hex. Empty until a walk has ended. */
  public String root() {
    return root;
  }

  /** Format 1 holds what a client reads, with no Stat but the counter, and in no order of names. */
  boolean isOfClientReads() {
    return header.format == 1;
  }

  int keyEpoch() {
    return header.epoch;
  }

  @Override
  public Iterator<Znode> iterator() {
    try {
      return Stream.generate(new Walk()::next).takeWhile(Objects::nonNull).iterator();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }

  private Header readHeader(DataInputStream in) throws IOException {
    if (in.readInt() != MAGIC) {
      throw new CommandException(
          file + " is not a backup. Give a file that 'securekeeper backup' wrote.");
    }
    int format = in.readInt();
    if (format != 1 && format != FORMAT) {
      throw new CommandException(file + " is of a later release. Upgrade SecureKeeper.");
    }
    if (!Arrays.equals(in.readNBytes(ID_BYTES), state.clusterId())) {
      throw new CommandException(file + " is another cluster's backup. Check --owner.");
    }
    int epoch = in.readInt();
    String id = HexFormat.of().formatHex(in.readNBytes(ID_BYTES));
    long time = in.readLong();
    return format == 1
        ? new Header(format, epoch, id, time, 0, false)
        : new Header(format, epoch, id, time, in.readLong(), in.readBoolean());
  }

  private static CommandException damaged(Path file) {
    return new CommandException(file + " is altered or cut short. Use another backup.");
  }

  private final class Walk {
    private final MessageDigest digest = HashTree.sha256();
    private final DataInputStream in;
    private InputStream block = InputStream.nullInputStream();
    private InputArchive archive = BinaryInputArchive.getArchive(block);
    private long blocks;
    private long nodes;

    Walk() throws IOException {
      var bytes = new BufferedInputStream(Channels.newInputStream(channel.position(0)), 1 << 18);
      in = new DataInputStream(new DigestInputStream(bytes, digest));
      if (!readHeader(in).equals(header)) {
        throw damaged(file);
      }
    }

    @Nullable Znode next() {
      try {
        while (block.available() == 0) {
          int length = in.readInt();
          if (length == 0) {
            checkSignature();
            return null;
          }
          openBlock(length);
        }
        nodes++;
        return isOfClientReads() ? readOfFormat1() : Znode.read(archive);
      } catch (EOFException e) {
        throw damaged(file);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    private void openBlock(int length) throws IOException {
      if (length < 0 || length > Math.min(MAX_BLOCK, channel.size())) {
        throw damaged(file);
      }
      byte[] sealed = new byte[length];
      in.readFully(sealed);
      byte[] plain = cipher.open(blocks++, sealed).orElseThrow(() -> damaged(file));
      block = UnsynchronizedByteArrayInputStream.builder().setByteArray(plain).get();
      archive = new BinaryInputArchive(new DataInputStream(block), length, 0);
    }

    private Znode readOfFormat1() throws IOException {
      String path = archive.readString("path");
      byte[] data = archive.readBuffer("data");
      List<ACL> acl = new ArrayList<>();
      for (int entries = archive.readInt("acl"); entries > 0; entries--) {
        ACL entry = new ACL();
        entry.deserialize(archive, "entry");
        acl.add(entry);
      }
      StatPersisted stat = new StatPersisted();
      stat.setCversion(archive.readInt("counter"));
      return new Znode(path, data, stat, acl, 0);
    }

    private void checkSignature() throws IOException {
      long count = in.readLong();
      byte[] hash = digest.digest();
      byte[] signature = in.readNBytes(SIGNATURE_BYTES + 1);
      if (count != nodes || count != size || !state.ownerKey().signedBackup(hash, signature)) {
        throw damaged(file);
      }
      root = HexFormat.of().formatHex(hash);
    }
  }
}
