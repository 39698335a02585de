package org.securekeeper.enclave;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import org.securekeeper.base.NativeFiles;

/** Runs the core inside the bridge library itself, with no isolation. */
final class SoftwareLauncher implements Launcher {
  private final byte[] measurement;

  SoftwareLauncher() {
    Bridge.load();
    try {
      measurement = MessageDigest.getInstance("SHA-256").digest(NativeFiles.read(Bridge.LIBRARY));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JDK has SHA-256.", e);
    }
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
