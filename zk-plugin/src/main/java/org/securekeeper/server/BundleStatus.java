package org.securekeeper.server;

import java.time.Instant;
import java.util.List;

/** What the host may know about a bundle. It holds no secret. */
@Deprecated
public record BundleStatus(long serial, Instant notAfter, int writeEpoch, List<Integer> epochs) {
  public BundleStatus {
    epochs = List.copyOf(epochs);
  }
}
