package org.securekeeper.server.enclaves;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Holding;

/**
 * What every enclave of a replica should hold. Each change makes a new instance, so that an enclave
 * can tell by identity whether it is behind.
 */
public final class Bundle {
  final SealedFile sealed;
  final List<Integer> dismissed;
  private final Holding holding;
  private final @Nullable Founding founding;

  Bundle(SealedFile sealed, Holding holding, @Nullable Founding founding, List<Integer> dismissed) {
    this.sealed = sealed;
    this.holding = holding;
    this.founding = founding;
    this.dismissed = dismissed;
  }

  public Holding holding() {
    return holding;
  }

  /** Null while the ledger is off. */
  public @Nullable Founding founding() {
    return founding;
  }
}
