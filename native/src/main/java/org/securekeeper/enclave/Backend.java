package org.securekeeper.enclave;

import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.securekeeper.base.UnavailableException;

/** Where the trusted core runs. One that is unavailable is an error: none stands in for another. */
public enum Backend {
  /** The core as a plain library. No isolation. */
  SOFTWARE("software"),
  /** The enclave under the SGX SDK's simulator. No isolation. */
  SGX_SIM("sgx-sim"),
  /** The enclave on SGX hardware. */
  SGX("sgx"),
  /** The guest as a process of its own. No isolation from root. */
  NITRO_SIM("nitro-sim"),
  /** The guest in an AWS Nitro enclave. */
  NITRO("nitro");

  private static final Map<Backend, Launcher> LAUNCHERS = new EnumMap<>(Backend.class);

  private static final Map<Backend, GuestSetup> SETUPS = new ConcurrentHashMap<>();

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
        "There is no backend '" + label + "'. Choose software, sgx-sim, sgx, nitro-sim or nitro.");
  }

  /** The name in config files, commands and metrics. */
  public String label() {
    return label;
  }

  /** Whether the host is unable to read the enclave's memory and sealed files. */
  public boolean isolates() {
    return this == SGX || this == NITRO;
  }

  /** Whether the enclaves run in a guest, which outlives this process. */
  public boolean hasGuest() {
    return this == NITRO || this == NITRO_SIM;
  }

  /**
   * Says which guest this process uses from now on. Other backends have none.
   *
   * @throws UnavailableException if its image cannot be used
   */
  public void use(GuestSetup setup) {
    if (hasGuest()) {
      synchronized (LAUNCHERS) {
        LAUNCHERS.put(this, guestLauncher(setup));
        SETUPS.put(this, setup);
      }
    }
  }

  /** What {@link #use} was last given. */
  public GuestSetup guestSetup() {
    return SETUPS.getOrDefault(this, GuestSetup.USUAL);
  }

  /**
   * A number that changes when the guest is another, and so opens no earlier sealed file. This
   * starts a guest if none answers, which can take a minute. Without a guest it never changes.
   *
   * @throws UnavailableException if none can be started
   */
  public long boot() {
    return launcher().boot();
  }

  /** Ends the guest that this process uses, with all that it holds. */
  public void endGuest() {
    launcher().end();
  }

  /** Ends the guest of a replica that does not run. */
  public void endGuest(Path folder) {
    if (hasGuest()) {
      guest(guestSetup().in(folder)).end();
    }
  }

  /**
   * What this build's enclave has in its evidence, or for Nitro the image's. Needs no hardware.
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
    return switch (this) {
      case SOFTWARE -> new SoftwareLauncher();
      case SGX_SIM, SGX -> new SgxLauncher(this, EnclaveImage.of(this));
      case NITRO_SIM, NITRO -> guestLauncher(GuestSetup.USUAL);
    };
  }

  private Launcher guestLauncher(GuestSetup setup) {
    Launcher launcher = new GuestLauncher(guest(setup), GuestLauncher.PATIENCE);
    if (setup.folder() == null) {
      Runtime.getRuntime().addShutdownHook(new Thread(launcher::end, "securekeeper-guest-end"));
    }
    return launcher;
  }

  private Guest guest(GuestSetup setup) {
    return this == NITRO ? new NitroGuest(setup, NitroHost.local()) : new SimulatedGuest(setup);
  }

  @Override
  public String toString() {
    return label;
  }
}
