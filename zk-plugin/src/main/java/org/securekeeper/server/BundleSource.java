package org.securekeeper.server;

/** Gets and renews a replica's bundle, and hands each one to a {@link BundleSink}. */
@Deprecated
public interface BundleSource extends AutoCloseable {
  /**
   * Hands over the sealed file on disk, if there is a usable one, before it returns. Talks to the
   * owner in the background from then on.
   */
  void start(BundleSink sink);

  /** An enclave met a payload of an epoch that it lacks. Called on event loops: must not block. */
  void unknownEpoch(int epoch);

  @Override
  void close();
}
