package org.securekeeper.enclave;

import org.securekeeper.base.NativeFiles;

/** Runs the core inside the bridge library itself, with no isolation. */
final class SoftwareLauncher implements Launcher {
  private final byte[] measurement;

  SoftwareLauncher() {
    Bridge.load();
    measurement = Digests.of("SHA-256", NativeFiles.read(Bridge.LIBRARY));
  }

  @Override
  public byte[] measurement() {
    return measurement.clone();
  }

  @Override
  public long launch() {
    return Bridge.createSoftware(measurement);
  }
}
