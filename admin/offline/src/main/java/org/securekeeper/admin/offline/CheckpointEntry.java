package org.securekeeper.admin.offline;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import org.apache.jute.BinaryOutputArchive;
import org.apache.jute.InputArchive;
import org.apache.jute.OutputArchive;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.ACL;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.server.backup.Znode;

/**
 * What a checkpoint keeps of one node. All of it derives from the stored form: it has no secret.
 */
final class CheckpointEntry {
  final int depth;
  final String name;
  final int version;
  private final byte[] valueHash;
  private final byte[] statHash;

  private CheckpointEntry(int depth, String name, int version, byte[] valueHash, byte[] statHash) {
    this.depth = depth;
    this.name = name;
    this.version = version;
    this.valueHash = valueHash;
    this.statHash = statHash;
  }

  static CheckpointEntry of(Znode node) throws IOException {
    // Each server writes these by itself at every start, so equal replicas differ in them.
    boolean config = node.path().equals(ZooDefs.CONFIG_NODE);
    boolean recomputed = config || NodePaths.isQuotaCount(node.path());

    ByteArrayOutputStream statAndAcl = new ByteArrayOutputStream();
    OutputArchive archive = BinaryOutputArchive.getArchive(statAndAcl);
    if (!config) {
      node.stat().serialize(archive, "stat");
    }
    for (ACL entry : node.acl()) {
      entry.serialize(archive, "acl");
    }
    return new CheckpointEntry(
        NodePaths.depth(node.path()),
        node.name(),
        config ? 0 : node.stat().getVersion(),
        hash(recomputed ? null : node.data()),
        hash(statAndAcl.toByteArray()));
  }

  static CheckpointEntry read(InputArchive in) throws IOException {
    int depth = in.readInt("depth");
    String name = in.readString("name");
    int version = in.readInt("version");
    byte[] valueHash = in.readBuffer("value");
    byte[] statHash = in.readBuffer("stat");
    if (name == null || valueHash == null || statHash == null) {
      throw new IOException("an entry lacks a field");
    }
    return new CheckpointEntry(depth, name, version, valueHash, statHash);
  }

  byte[] encode() {
    return new FieldWriter()
        .i32(depth)
        .string(name)
        .i32(version)
        .bytes(valueHash)
        .bytes(statHash)
        .toBytes();
  }

  boolean hasValueOf(CheckpointEntry other) {
    return Arrays.equals(valueHash, other.valueHash);
  }

  boolean hasStatAndAclOf(CheckpointEntry other) {
    return Arrays.equals(statHash, other.statHash);
  }

  private static byte[] hash(byte @Nullable [] bytes) {
    return bytes == null ? new byte[0] : HashTree.sha256().digest(bytes);
  }
}
