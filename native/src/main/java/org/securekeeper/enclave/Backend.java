package org.securekeeper.enclave;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.securekeeper.base.UnavailableException;

/** Where the trusted core runs. One that is unavailable is an error: none stands in for another. */
public enum Backend {
  /** The core as a plain library. No isolation. */
  SOFTWARE("software"),
  /** The enclave under the SGX SDK's simulator. No isolation. */
  SGX_SIM("sgx-sim"),
  /** The enclave on SGX hardware. */
  SGX("sgx");

  private static final Map<Backend, Launcher> LAUNCHERS = new EnumMap<>(Backend.class);

  private final String label;

  Backend(String label) {
    this.label = label;
  }

  /**
   * The backend with this label, in any letter case.
   *
   * @throws IllegalArgumentException with the list of labels, if there is none
   */
  public static Backend fromLabel(String label) {
    for (Backend backend : values()) {
      if (backend.label.equalsIgnoreCase(label.strip())) {
        return backend;
      }
    }
    throw new IllegalArgumentException(
        "There is no backend '" + label + "'. Choose software, sgx-sim or sgx.");
  }

  /** The name in config files, commands and metrics. */
  public String label() {
    return label;
  }

  /** Whether the host is unable to read the enclave's memory and sealed files. */
  public boolean isolates() {
    return this == SGX;
  }

  /**
   * The 32 bytes that this build's enclave has in its evidence. Needs no SGX on this machine.
   *
   * @throws UnavailableException if this build has no such enclave
   */
  public byte[] measurement() {
    return launcher().measurement();
  }

  /**
   * Starts an enclave and ends it again.
   *
   * @throws UnavailableException with the cause and the fix, if that fails
   */
  public void requireAvailable() {
    Enclave.create(this).close();
  }

  /** Checks all that this backend needs of the build and the host, and goes on past a failure. */
  public List<Finding> diagnose() {
    return Diagnosis.of(this);
  }

  Launcher launcher() {
    synchronized (LAUNCHERS) {
      return LAUNCHERS.computeIfAbsent(this, Backend::newLauncher);
    }
  }

  private Launcher newLauncher() {
    return this == SOFTWARE ? new SoftwareLauncher() : new SgxLauncher(this, EnclaveImage.of(this));
  }

  @Override
  public String toString() {
    return label;
  }
}
