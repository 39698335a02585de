package org.securekeeper.server;

import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/**
 * What every enclave of a replica should hold. Each change makes a new instance, so that an enclave
 * can tell by identity whether it is behind.
 */
final class Bundle {
  private static final int MAX_DISMISSED = 1024;

  final ByteBuffer sealed;
  final BundleStatus status;
  final List<Integer> dismissed;

  Bundle(ByteBuffer sealed, BundleStatus status) {
    this(sealed, status, List.of());
  }

  private Bundle(ByteBuffer sealed, BundleStatus status, List<Integer> dismissed) {
    this.sealed = sealed;
    this.status = status;
    this.dismissed = dismissed;
  }

  /** This bundle with more dismissed epochs. Past the enclave's limit, the oldest are forgotten. */
  Bundle dismissing(Collection<Integer> epochs) {
    return new Bundle(
        sealed,
        status,
        Stream.concat(epochs.stream(), dismissed.stream())
            .distinct()
            .limit(MAX_DISMISSED)
            .toList());
  }
}
