package org.securekeeper.server.provision;

/**
 * What a replica says that it does for clients.
 *
 * @param mode as {@code srvr} gives it, such as {@code leader}, or empty while it serves no client
 * @param clientPort 0 if it is not known
 * @param ledgerObstacle why it could not serve if the ledger were turned on, or empty
 * @param fullness its nodes, in percent of the most that it would let the ledger have
 */
public record Duty(String mode, int clientPort, String ledgerObstacle, int fullness) {
  /** From this fullness on, there are warnings. */
  public static final int NEARLY_FULL = 80;

  public static final Duty NONE = new Duty("", 0);

  public Duty(String mode, int clientPort) {
    this(mode, clientPort, "", 0);
  }

  public boolean serves() {
    return !mode.isEmpty();
  }
}
