package org.securekeeper.server.provision;

/**
 * What a replica says that it does for clients.
 *
 * @param mode as {@code srvr} gives it, such as {@code leader}, or empty while it serves no client
 * @param clientPort 0 if it is not known
 * @param ledgerObstacle why it could not serve if the ledger were turned on, or empty
 */
public record Duty(String mode, int clientPort, String ledgerObstacle) {
  public static final Duty NONE = new Duty("", 0);

  public Duty(String mode, int clientPort) {
    this(mode, clientPort, "");
  }

  public boolean serves() {
    return !mode.isEmpty();
  }
}
