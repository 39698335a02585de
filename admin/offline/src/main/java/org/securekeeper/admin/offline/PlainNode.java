package org.securekeeper.admin.offline;

import java.util.List;
import org.apache.zookeeper.data.ACL;
import org.jspecify.annotations.Nullable;

/** A node as clients see it, or as much of it as is genuine. */
public final class PlainNode {
  private final String path;
  private final boolean named;
  private final byte @Nullable [] data;
  private final List<ACL> acl;
  private final @Nullable Finding damage;

  private PlainNode(
      String path, boolean named, byte @Nullable [] data, List<ACL> acl, @Nullable Finding damage) {
    this.path = path;
    this.named = named;
    this.data = data;
    this.acl = acl;
    this.damage = damage;
  }

  static PlainNode of(
      String path, byte @Nullable [] data, List<ACL> acl, @Nullable Finding damage) {
    return new PlainNode(path, true, data, acl, damage);
  }

  /** A node whose name, or an ancestor's, cannot be read. Nothing else of it can be, then. */
  static PlainNode nameless(Finding damage) {
    return new PlainNode(damage.path(), false, null, List.of(), damage);
  }

  public String path() {
    return path;
  }

  public boolean named() {
    return named;
  }

  /** Null too if the value is damaged. */
  public byte @Nullable [] data() {
    return data;
  }

  /** Empty if the ACL is damaged. */
  public List<ACL> acl() {
    return acl;
  }

  public boolean damaged() {
    return damage != null;
  }

  @Nullable Finding damage() {
    return damage;
  }
}
