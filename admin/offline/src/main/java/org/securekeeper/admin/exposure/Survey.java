package org.securekeeper.admin.exposure;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.offline.CorePolicy;
import org.securekeeper.admin.offline.FolderState;
import org.securekeeper.admin.offline.NodePaths;
import org.securekeeper.admin.offline.OwnerKeys;
import org.securekeeper.admin.offline.PlainNode;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.server.backup.Znode;

/** Walks a data folder, and gives an exposure each node's stored size, now and under a proposal. */
public record Survey(FolderState data, CorePolicy proposal, Exposure exposure) {
  /** What stored format 1 adds to a payload and its padding. */
  private static final int ENVELOPE = 77;

  /**
   * Reports on the {@code limit} largest subtrees down to {@code depth}.
   *
   * @param plain whether the data is stock ZooKeeper's
   * @param owner null for the host's own view
   * @param proposal padding and cover to compare the present ones with
   */
  public static Exposure.Report of(
      FolderState data,
      boolean plain,
      @Nullable OwnerFolder owner,
      @Nullable Policy proposal,
      int depth,
      int limit)
      throws IOException {
    Policy proposed = Objects.requireNonNullElse(proposal, Policy.NONE);
    Policy present = owner == null ? null : owner.read().policy();
    try (CorePolicy core = new CorePolicy(proposed)) {
      Survey survey = new Survey(data, core, new Exposure(depth, present, proposed));
      long unreadable = 0;
      if (plain) {
        survey.plain();
      } else if (owner == null) {
        survey.asStored();
      } else {
        try (OwnerKeys keys = new OwnerKeys(owner)) {
          unreadable = survey.decrypted(opener(keys, data));
        }
      }
      return survey.exposure.report(limit, proposal != null, unreadable);
    }
  }

  private static Function<Znode, PlainNode> opener(OwnerKeys keys, FolderState data) {
    try {
      return keys.opener(data);
    } catch (CommandException e) {
      throw new CommandException(e.getMessage() + " For stock ZooKeeper's data, add --plain.", e);
    }
  }

  /** All that the host has: stored names and stored sizes. */
  void asStored() {
    for (Znode node : data) {
      int size = length(node.data());
      add(node.path(), 0, node, size, size);
    }
  }

  /** Stock ZooKeeper's data, as it would be stored. */
  void plain() {
    for (Znode node : data) {
      int length = length(node.data());
      if (node.path().equals("/") && length == 0) {
        add("/", 0, node, 0, 0);
      } else {
        // The names have no tags yet, so any even spread of bits stands in for them.
        long tag = UUID.nameUUIDFromBytes(node.path().getBytes(UTF_8)).getMostSignificantBits();
        add(node.path(), tag, node, ENVELOPE + length, proposed(node.path(), length));
      }
    }
  }

  /** Returns how many nodes were damaged, and so left out. */
  long decrypted(Function<Znode, PlainNode> open) {
    long damaged = 0;
    for (Znode node : data) {
      PlainNode plain = open.apply(node);
      if (plain.damaged()) {
        damaged++;
      } else {
        add(
            plain.path(),
            tag(node.path()),
            node,
            length(node.data()),
            proposed(plain.path(), length(plain.data())));
      }
    }
    return damaged;
  }

  private void add(String path, long tag, Znode node, int size, int proposedSize) {
    if (!NodePaths.isLeftPlain(path)) {
      // Every tree has /zookeeper, so it is no part of the shape.
      int children = Math.max(0, node.childCount() - (path.equals("/") ? 1 : 0));
      exposure.add(path, tag, children, size, proposedSize);
    }
  }

  /** The start of the tag, which follows the version in a stored name. */
  private static long tag(String storedPath) {
    if (storedPath.equals("/") || NodePaths.isLeftPlain(storedPath)) {
      return 0;
    }
    String name = storedPath.substring(storedPath.lastIndexOf('/') + 1);
    return ByteBuffer.wrap(Base64.getUrlDecoder().decode(name)).getLong(1);
  }

  private int proposed(String path, int length) {
    return ENVELOPE + length + proposal.padding(path, length);
  }

  private static int length(byte @Nullable [] data) {
    return data == null ? 0 : data.length;
  }
}
