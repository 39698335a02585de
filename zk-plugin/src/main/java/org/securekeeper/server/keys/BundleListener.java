package org.securekeeper.server.keys;

import java.nio.ByteBuffer;
import java.util.Collection;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Holding;

/** Hears from a {@link KeySupply}, on any thread. No call waits for an enclave. */
public interface BundleListener {
  /**
   * Takes a sealed file that an enclave has accepted, in a direct buffer that never changes.
   *
   * @param founding null if the ledger is off
   */
  void install(ByteBuffer sealed, Holding holding, @Nullable Founding founding);

  /** No enclave can open the last sealed file any more. */
  void lose();

  /** Says why no new bundle can be had. This never takes a good bundle away. */
  void waiting(String reason);

  /** Names epochs that the owner never made: until the next bundle, they count as damage. */
  void dismiss(Collection<Integer> epochs);
}
