package org.securekeeper.server;

import java.nio.ByteBuffer;
import java.util.Collection;

/** The way into a replica's enclaves. Any thread may call it, and no call waits for an enclave. */
@Deprecated
public interface BundleSink {
  /**
   * Makes a sealed file the current bundle of every enclave, idle or busy.
   *
   * @param sealed a direct buffer, from position to limit, that an enclave has already accepted;
   *     the sink keeps it, so the caller must not change it afterwards
   */
  void install(ByteBuffer sealed, BundleStatus status);

  /**
   * Says why no new bundle can be had. It is shown while there is no bundle or the last one has
   * ended, and never takes a good bundle away.
   */
  void waiting(String reason);

  /** Names epochs that the owner never made: until the next bundle, they count as damage. */
  void dismiss(Collection<Integer> epochs);
}
