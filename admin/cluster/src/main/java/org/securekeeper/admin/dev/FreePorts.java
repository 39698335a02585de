package org.securekeeper.admin.dev;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.securekeeper.admin.CommandException;

/**
 * Loopback ports for servers that bind later. They lie below the range from which the kernel
 * numbers outgoing connections, so that no client takes one in the meantime.
 */
public final class FreePorts {
  static final String LOOPBACK = "127.0.0.1";

  private static final int LOW = 11_000;
  private static final int HIGH = 32_000;

  /** Walks the range, so that this JVM gives no port twice before it has given all the others. */
  private static int cursor = ThreadLocalRandom.current().nextInt(LOW, HIGH);

  private FreePorts() {}

  public static int next() {
    return consecutive(1);
  }

  /** Returns the first of {@code count} free ports in a row. */
  public static synchronized int consecutive(int count) {
    for (int tried = 0; tried < HIGH - LOW; tried += count) {
      int first = cursor + count > HIGH ? LOW : cursor;
      cursor = first + count;
      if (IntStream.range(first, first + count).allMatch(FreePorts::isFree)) {
        return first;
      }
    }
    throw new CommandException("No port from " + LOW + " to " + HIGH + " is free on loopback.");
  }

  /** A free port outside {@code count} ports from {@code first}, which are spoken for. */
  static int outside(int first, int count) {
    int port = next();
    return port < first || port >= first + count ? port : outside(first, count);
  }

  static InetSocketAddress address(int port) throws IOException {
    return new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), port);
  }

  static void bindOnce(int port) throws IOException {
    try (ServerSocket socket = new ServerSocket()) {
      socket.setReuseAddress(true);
      socket.bind(address(port));
    }
  }

  private static boolean isFree(int port) {
    try {
      bindOnce(port);
      return true;
    } catch (IOException busy) {
      return false;
    }
  }
}
