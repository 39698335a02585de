package org.apache.zookeeper;

import io.netty.channel.Channel;
import java.io.IOException;
import java.lang.reflect.Field;
import org.apache.zookeeper.client.ZKClientConfig;

/**
 * ZooKeeper's Netty socket, which shows each new channel to its config before a byte is sent. It is
 * in ZooKeeper's package because no other may extend that class.
 */
public final class GuardedClientCnxnSocket extends ClientCnxnSocketNetty {
  /** What the config of such a socket must be. */
  public interface Guard {
    void guard(Channel channel);
  }

  private final Field channel = channelField();
  private final Guard guard;

  GuardedClientCnxnSocket(ZKClientConfig config) throws IOException {
    super(config);
    guard = (Guard) config;
  }

  /** Fails with a ZooKeeper client whose channel is out of reach. */
  public static void requireSupported() throws IOException {
    channelField();
  }

  /** Runs on the channel's thread, once it is connected and before the connect request leaves. */
  @Override
  void connectionPrimed() {
    try {
      guard.guard((Channel) channel.get(this));
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
    super.connectionPrimed();
  }

  private static Field channelField() throws IOException {
    try {
      Field field = ClientCnxnSocketNetty.class.getDeclaredField("channel");
      field.setAccessible(true);
      return field;
    } catch (NoSuchFieldException e) {
      throw new IOException("Enclave TLS does not know this ZooKeeper client; use 3.9.7", e);
    }
  }
}
