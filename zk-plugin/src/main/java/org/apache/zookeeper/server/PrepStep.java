package org.apache.zookeeper.server;

import org.apache.jute.Record;
import org.apache.zookeeper.KeeperException;
import org.jspecify.annotations.Nullable;

/** Has a say as the leader makes a transaction of a request. */
public interface PrepStep {
  default void begin(Request request) {}

  /**
   * Sees each operation before ZooKeeper does: the request's own, or a part of a multi.
   *
   * @param operation null where a session begins or ends
   * @return the operation to go on with
   */
  @Nullable Record check(Request request, @Nullable Record operation) throws KeeperException;

  /** A step or ZooKeeper has refused an operation, so no part of the request takes effect. */
  default void refused() {}

  /** Sees the transaction, an error too, before it is logged, and may change it. */
  default void prepared(Request request) {}
}
