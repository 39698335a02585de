package org.securekeeper.admin.offline;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.owner.Keyset;
import org.securekeeper.server.backup.Znode;

/** Nodes as SecureKeeper stores them under one keyset. */
final class Encrypted implements Form {
  private final Codec codec;
  private final Keyset keyset;
  private final Map<List<ACL>, List<ACL>> plainAcls = new HashMap<>();

  Encrypted(Keyset keyset, Codec codec) {
    this.keyset = keyset;
    this.codec = codec;
  }

  @Override
  public PlainNode open(Znode node) {
    Codec.Opened opened = codec.open(node.path(), node.data(), node.stat().getVersion());
    if (opened.verdict() == Codec.Verdict.BAD_NAME) {
      return PlainNode.nameless(
          new Finding(Finding.ALTERED, describe(node.path()), "its path is not genuine"));
    }
    List<ACL> acl = plainAcl(node.acl());
    String detail =
        switch (opened.verdict()) {
          case BAD_VALUE -> "its value is not genuine for this path and version";
          case UNKNOWN_EPOCH -> "its value names a key epoch that this owner's folder lacks";
          default -> acl.isEmpty() ? "its ACL is not genuine" : null;
        };
    Finding damage = detail == null ? null : new Finding(Finding.ALTERED, opened.path(), detail);
    return PlainNode.of(opened.path(), opened.data(), acl, damage);
  }

  @Override
  public List<ACL> plainAcl(List<ACL> stored) {
    return plainAcls.computeIfAbsent(stored, this::recover);
  }

  @Override
  public Stored store(String path, byte @Nullable [] data, int version) {
    return codec.store(path, data, version);
  }

  @Override
  public List<ACL> storedAcl(List<ACL> acl) {
    return acl.stream().map(e -> new ACL(e.getPerms(), codec.storedId(e.getId()))).toList();
  }

  Keyset keyset() {
    return keyset;
  }

  Codec codec() {
    return codec;
  }

  String storedPath(String path) {
    return codec.storedPath(path);
  }

  /** Tells this name key from any other, and gives nothing away: it is the name of no real node. */
  String keyMark() {
    return codec.storedPath("/securekeeper checkpoint key mark");
  }

  /** Whether these keys made the node's name or, for the root, its value. */
  boolean made(Znode node) {
    if (!node.path().equals("/")) {
      return codec.plainPath(node.path()) != null;
    }
    return codec.open("/", node.data(), node.stat().getVersion()).verdict()
        == Codec.Verdict.GENUINE;
  }

  /** The plain path as far as it can be read, then the stored names in angle brackets. */
  String describe(String storedPath) {
    Deque<String> unreadable = new ArrayDeque<>();
    String stored = storedPath;
    String path = codec.plainPath(stored);
    while (path == null) {
      unreadable.push("<" + stored.substring(stored.lastIndexOf('/') + 1) + ">");
      stored = NodePaths.parent(stored);
      path = codec.plainPath(stored);
    }
    return unreadable.isEmpty() ? path : NodePaths.child(path, String.join("/", unreadable));
  }

  private List<ACL> recover(List<ACL> stored) {
    List<ACL> acl = new ArrayList<>();
    for (ACL entry : stored) {
      Id id = codec.plainId(entry.getId());
      if (id == null) {
        return List.of();
      }
      acl.add(new ACL(entry.getPerms(), id));
    }
    return acl;
  }
}
