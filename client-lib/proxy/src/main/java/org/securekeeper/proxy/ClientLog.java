package org.securekeeper.proxy;

import io.netty.channel.Channel;
import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import org.securekeeper.base.RateLimit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says why a client was turned away, but not so often that a client in a loop fills the disk. */
final class ClientLog {
  private static final Logger LOG = LoggerFactory.getLogger(ProxyServer.class);
  private static final int LINES_PER_MINUTE = 20;

  private final RateLimit lines = RateLimit.perMinute(LINES_PER_MINUTE);

  /** Closes the connection. The reason must hold nothing that the client sent. */
  @SuppressWarnings("FutureReturnValueIgnored")
  void refuse(Channel client, String reason) {
    long excess = lines.excess();
    if (excess == 0) {
      LOG.warn(
          "Closed the connection from {}: {}",
          client.remoteAddress() instanceof InetSocketAddress address
              ? NetUtil.toSocketAddressString(address)
              : "a client",
          reason);
    } else if (excess == 1) {
      LOG.warn("More connections are being closed. The log leaves them out for up to a minute");
    }
    client.close();
  }
}
