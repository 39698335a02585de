package org.securekeeper.server.ledger;

import io.netty.buffer.ByteBuf;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.Op;
import org.securekeeper.server.provision.Statement;

/** Takes up a ledger that has outlived its JVM in a guest, in the middle of whatever it did. */
final class KeptLedger {
  private KeptLedger() {}

  /** Null if ZooKeeper's log lacks an entry that the ledger has taken and not committed. */
  static @Nullable Feed feed(LedgerEnclave ledger, Shelf shelf, Runnable onNewHead) {
    Statement state = ledger.state();
    long uncommitted = state.head().height() - state.committed().height();
    List<Entry> tail = shelf.logged(state.committed().zxid(), state.head().zxid());
    if (tail.size() != uncommitted) {
      return null;
    }
    // Any of them may be held, behind a question that the last JVM never put.
    ledger.call(
        Op.STEP,
        input -> tail.forEach(entry -> input.writeInt(Feed.RELEASE).writeInt(0)),
        ByteBuf::readableBytes);
    Feed feed = new Feed(ledger, onNewHead);
    feed.inherit(tail);
    return feed;
  }
}
