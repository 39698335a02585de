package org.securekeeper.proxy;

import com.sun.jna.LastErrorException;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLong;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Asks Linux which user has made a TCP socket, as sock_diag(7) describes. That is one look-up in a
 * hash table, where /proc/net/tcp lists every socket of the machine and may skip some.
 */
final class SocketOwners {
  private static final int AF_INET = 2;
  private static final int AF_INET6 = 10;
  private static final int AF_NETLINK = 16;
  private static final int SOCK_DGRAM_CLOEXEC = 2 | 0x80000;
  private static final int NETLINK_SOCK_DIAG = 4;
  private static final short SOCK_DIAG_BY_FAMILY = 20;
  private static final short NLM_F_REQUEST = 1;
  private static final int MSG_DONTWAIT = 0x40;
  private static final byte IPPROTO_TCP = 6;

  private static final int REQUEST_BYTES = 72;

  // Offsets in the answer, which is an nlmsghdr and an inet_diag_msg.
  private static final int TYPE = 4;
  private static final int STATE = 17;
  private static final int UID = 80;
  private static final int INODE = 84;

  /** ESTABLISHED, and FIN_WAIT1 and FIN_WAIT2 for a client that has ended its output. */
  private static final int CONNECTED = 1 << 1 | 1 << 4 | 1 << 5;

  interface C extends Library {
    int socket(int domain, int type, int protocol) throws LastErrorException;

    NativeLong send(int socket, byte[] bytes, NativeLong length, int flags)
        throws LastErrorException;

    NativeLong recv(int socket, byte[] bytes, NativeLong length, int flags)
        throws LastErrorException;

    int close(int socket);

    int geteuid();

    @Nullable Pointer getpwnam(String name);
  }

  private final C libc = Native.load(Platform.C_LIBRARY_NAME, C.class);

  int self() {
    return libc.geteuid();
  }

  /** The id of a user, who is given by name or by number. */
  OptionalInt user(String name) {
    if (name.matches("[0-9]{1,10}") && Long.parseLong(name) < 0xffffffffL) {
      return OptionalInt.of(Integer.parseUnsignedInt(name));
    }
    Pointer entry = libc.getpwnam(name);
    return entry == null
        ? OptionalInt.empty()
        : OptionalInt.of(entry.getInt(2L * Native.POINTER_SIZE));
  }

  /**
   * The user of the socket that is connected from one address to the other, if it is still open.
   */
  OptionalInt of(InetSocketAddress from, InetSocketAddress to) throws IOException {
    ByteBuffer request = ByteBuffer.allocate(REQUEST_BYTES).order(ByteOrder.nativeOrder());
    request.putInt(REQUEST_BYTES).putShort(SOCK_DIAG_BY_FAMILY).putShort(NLM_F_REQUEST).putLong(0);
    request.put((byte) (from.getAddress() instanceof Inet4Address ? AF_INET : AF_INET6));
    request.put(IPPROTO_TCP).putShort((short) 0).putInt(CONNECTED).order(ByteOrder.BIG_ENDIAN);
    request.putShort((short) from.getPort()).putShort((short) to.getPort());
    request.put(Arrays.copyOf(from.getAddress().getAddress(), 16));
    request.put(Arrays.copyOf(to.getAddress().getAddress(), 16));
    request.putInt(0).putLong(-1); // Any interface, and no cookie.

    ByteBuffer answer = ByteBuffer.wrap(ask(request.array())).order(ByteOrder.nativeOrder());
    // A single look-up ignores the states that were asked for, and falls back to a listener. A
    // socket that its program has closed has no inode, and may show as root's.
    boolean open =
        answer.getShort(TYPE) == SOCK_DIAG_BY_FAMILY
            && (CONNECTED & (1 << answer.get(STATE))) != 0
            && answer.getInt(INODE) != 0;
    return open ? OptionalInt.of(answer.getInt(UID)) : OptionalInt.empty();
  }

  /** The kernel has answered by the time that {@code send} returns. */
  private byte[] ask(byte[] request) throws IOException {
    try {
      int socket = libc.socket(AF_NETLINK, SOCK_DGRAM_CLOEXEC, NETLINK_SOCK_DIAG);
      try {
        byte[] answer = new byte[256];
        libc.send(socket, request, new NativeLong(request.length), 0);
        libc.recv(socket, answer, new NativeLong(answer.length), MSG_DONTWAIT);
        return answer;
      } finally {
        libc.close(socket);
      }
    } catch (LastErrorException e) {
      throw new IOException("sock_diag failed: " + e.getMessage(), e);
    }
  }
}
