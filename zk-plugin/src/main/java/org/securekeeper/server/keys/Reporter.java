package org.securekeeper.server.keys;

import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.securekeeper.server.provision.LedgerReport;

/**
 * Passes word between the replica's ledger and its owner. Neither part may block.
 *
 * @param report gives nothing while the ledger is off
 * @param witness takes the highest statement that the owner has seen
 */
public record Reporter(Supplier<Optional<LedgerReport>> report, Consumer<byte[]> witness) {
  public static final Reporter NONE = new Reporter(Optional::empty, statement -> {});
}
