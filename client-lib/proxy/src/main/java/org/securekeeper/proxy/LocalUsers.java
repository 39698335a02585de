package org.securekeeper.proxy;

import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollSocketChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import org.securekeeper.base.ExplainedException;

/** The users of this machine who may act with the proxy's certificate. */
final class LocalUsers {
  private static final int TCP_CLOSE = 7;

  private final SocketOwners owners;
  private final Set<Integer> allowed;

  LocalUsers(SocketOwners owners, Set<Integer> allowed) {
    this.owners = owners;
    this.allowed = allowed;
  }

  /** The proxy's own user and those named. Tries the look-up once, so that a start fails early. */
  static LocalUsers selfAnd(List<String> names, InetAddress listen) {
    SocketOwners owners;
    try (ServerSocket listener = new ServerSocket(0, 1, listen);
        Socket trial = new Socket(listen, listener.getLocalPort())) {
      Epoll.ensureAvailability();
      owners = new SocketOwners();
      OptionalInt found =
          owners.of(
              (InetSocketAddress) trial.getLocalSocketAddress(),
              (InetSocketAddress) trial.getRemoteSocketAddress());
      if (!found.equals(OptionalInt.of(owners.self()))) {
        throw new IOException("sock_diag does not know the proxy's own socket");
      }
    } catch (IOException | LinkageError e) {
      throw new ExplainedException(
          "This system does not tell which user a connection comes from (%s). If you trust all who can reach the port, add --insecure-allow-remote."
              .formatted(e.getMessage()),
          e);
    }
    Set<Integer> allowed = new HashSet<>(Set.of(owners.self()));
    for (String name : names) {
      allowed.add(
          owners
              .user(name.strip())
              .orElseThrow(
                  () ->
                      new ExplainedException(
                          "This machine has no user '" + name + "'. Give a name or a number.")));
    }
    return new LocalUsers(owners, allowed);
  }

  /** Why a connection that was just accepted must be closed unread, if it must. */
  Optional<String> objection(EpollSocketChannel client) {
    try {
      OptionalInt user = owners.of(client.remoteAddress(), client.localAddress());
      // A stranger may have sent requests, reset the connection, and left the port to an allowed
      // user. No other connection can have these addresses while ours lives, so ask that second.
      if (user.isEmpty() || client.tcpInfo().state() == TCP_CLOSE) {
        return Optional.of("it has closed its socket, or is not on this machine");
      }
      return allowed.contains(user.getAsInt())
          ? Optional.empty()
          : Optional.of(
              "user %s may not use this proxy; see --allow-user"
                  .formatted(Integer.toUnsignedString(user.getAsInt())));
    } catch (IOException e) {
      return Optional.of("its user cannot be found: " + e.getMessage());
    }
  }
}
