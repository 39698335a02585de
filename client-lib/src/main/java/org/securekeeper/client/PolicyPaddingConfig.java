package org.securekeeper.client;

import io.netty.channel.Channel;
import io.netty.handler.ssl.SslHandler;
import java.util.function.ToIntBiFunction;
import org.apache.zookeeper.GuardedClientCnxnSocket;
import org.apache.zookeeper.client.ZKClientConfig;

/**
 * For the owner's tool, which knows the access policy: a TLS client with this config sends each
 * value at the size that the host will store.
 */
public final class PolicyPaddingConfig extends ZKClientConfig
    implements GuardedClientCnxnSocket.Guard {
  private final RequestPadding.Rule rule;

  /**
   * @param padding how many bytes the policy adds, given a path and its value's length
   */
  public PolicyPaddingConfig(ToIntBiFunction<String, Integer> padding) {
    rule = (path, length) -> path == null ? length : length + padding.applyAsInt(path, length);
    setProperty(SECURE_CLIENT, "true");
    setProperty(ZOOKEEPER_CLIENT_CNXN_SOCKET, GuardedClientCnxnSocket.class.getName());
  }

  @Override
  public void guard(Channel channel) {
    String tls = channel.pipeline().context(SslHandler.class).name();
    int maxRequest = getInt(JUTE_MAXBUFFER, CLIENT_MAX_PACKET_LENGTH_DEFAULT);
    channel.pipeline().addAfter(tls, null, new RequestPadding(rule, 1, maxRequest));
  }
}
