package org.securekeeper.server.enclaves;

import java.util.List;
import org.securekeeper.server.provision.Holding;

/**
 * What every enclave of a replica should hold. Each change makes a new instance, so that an enclave
 * can tell by identity whether it is behind.
 */
public final class Bundle {
  final SealedFile sealed;
  final List<Integer> dismissed;
  private final Holding holding;

  Bundle(SealedFile sealed, Holding holding, List<Integer> dismissed) {
    this.sealed = sealed;
    this.holding = holding;
    this.dismissed = dismissed;
  }

  public Holding holding() {
    return holding;
  }
}
