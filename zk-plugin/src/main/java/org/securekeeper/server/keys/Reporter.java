package org.securekeeper.server.keys;

import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.securekeeper.server.provision.Duty;
import org.securekeeper.server.provision.LedgerReport;

/**
 * Passes word between the rest of the replica and its owner. No part may block.
 *
 * @param report gives nothing while the ledger is off
 * @param lastSeen takes the highest statement that the owner has seen
 */
public record Reporter(
    Supplier<Optional<LedgerReport>> report, Consumer<byte[]> lastSeen, Supplier<Duty> duty) {}
