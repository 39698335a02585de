package org.securekeeper.owner;

import java.io.IOException;
import java.net.ConnectException;
import java.net.Socket;
import java.net.SocketTimeoutException;
import org.securekeeper.admin.dev.ClientAccess;
import org.securekeeper.cluster.RawSession;

/** Asks a running replica whether it lets a client in. */
public final class Sessions {
  private Sessions() {}

  public static boolean possible(ClientAccess client, int port) throws IOException {
    try (Socket socket = client.openTls(port)) {
      return new RawSession(socket).id() != 0;
    } catch (ConnectException | SocketTimeoutException noAnswer) {
      throw noAnswer;
    } catch (IOException refused) {
      return false;
    }
  }
}
