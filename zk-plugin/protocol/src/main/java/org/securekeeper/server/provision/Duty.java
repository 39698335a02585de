package org.securekeeper.server.provision;

/**
 * What a replica says that it does for clients.
 *
 * @param mode as {@code srvr} gives it, such as {@code leader}, or empty while it serves no client
 * @param clientPort 0 if it is not known
 */
public record Duty(String mode, int clientPort) {
  public static final Duty NONE = new Duty("", 0);

  public boolean serves() {
    return !mode.isEmpty();
  }
}
