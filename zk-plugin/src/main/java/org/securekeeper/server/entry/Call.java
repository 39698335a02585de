package org.securekeeper.server.entry;

import io.netty.buffer.ByteBuf;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One request for ZooKeeper, with what the enclave has said of it.
 *
 * @param pathLength that of the stored path with which the request starts, if its cost needs that
 * @param query what to ask the ledger as the reply is made
 * @param exempt the parts of a covered read that are for the enclave alone
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Call(
    ByteBuf frame,
    int xid,
    Cost cost,
    int pathLength,
    byte @Nullable [] query,
    List<ExemptPart> exempt) {

  /** As in the core's table of opcodes, and in its order. */
  enum Cost {
    SMALL,
    /** Answered out of turn. */
    ASIDE,
    WRITE,
    STAT,
    VALUE,
    LISTING,
    /** A read that no one node bounds. */
    ANY;

    boolean mayBeLarge() {
      return this == VALUE || this == LISTING || this == ANY;
    }

    boolean isRead() {
      return this == STAT || mayBeLarge();
    }
  }
}
