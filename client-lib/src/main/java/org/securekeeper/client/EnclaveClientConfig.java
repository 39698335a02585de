package org.securekeeper.client;

import io.netty.channel.Channel;
import java.io.IOException;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.apache.zookeeper.GuardedClientCnxnSocket;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.common.ClientX509Util;
import org.apache.zookeeper.common.X509Exception;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives ZooKeeper's client an {@link SSLContext} of its own, and each of its connections the {@link
 * Safeguards}.
 *
 * <p>ZooKeeper asks its config for a supplier's class name, and at once calls a new instance on the
 * same thread. The context crosses that gap in a thread-local, so that clients of different
 * clusters can share a JVM.
 */
final class EnclaveClientConfig extends ZKClientConfig implements GuardedClientCnxnSocket.Guard {
  private static final Logger LOG = LoggerFactory.getLogger(EnclaveTls.class);
  private static final String SUPPLIER = "zookeeper.ssl.context.supplier.class";
  private static final ThreadLocal<SSLContext> OFFERED = new ThreadLocal<>();

  private final SSLContext context;
  private final Safeguards safeguards;
  private volatile boolean asked;

  EnclaveClientConfig(SSLContext context, Safeguards safeguards) {
    this.context = context;
    this.safeguards = safeguards;
    setProperty(SECURE_CLIENT, "true");
    setProperty("zookeeper.ssl.sslProvider", "JDK");
    setProperty("zookeeper.ssl.enabledProtocols", "TLSv1.3,TLSv1.2");
    setProperty("zookeeper.ssl.hostnameVerification", "true");
  }

  @Override
  public String getProperty(String key) {
    // Code that sets ZooKeeper's own Netty socket, as TLS recipes do, must not lose the safeguards.
    if (ZOOKEEPER_CLIENT_CNXN_SOCKET.equals(key)) {
      return GuardedClientCnxnSocket.class.getName();
    }
    if (!SUPPLIER.equals(key)) {
      return super.getProperty(key);
    }
    asked = true;
    OFFERED.set(context);
    return Handover.class.getName();
  }

  @Override
  public void guard(Channel channel) {
    safeguards.addTo(
        channel,
        getInt(JUTE_MAXBUFFER, CLIENT_MAX_PACKET_LENGTH_DEFAULT),
        reason -> LOG.info("Leaving the replica at {}, since {}", channel.remoteAddress(), reason));
  }

  /** An older client ignores the supplier, and would connect with no look at the evidence. */
  void requireHonoured() throws IOException {
    asked = false;
    try (ClientX509Util x509 = new ClientX509Util()) {
      x509.createNettySslContextForClient(this);
    } catch (X509Exception e) {
      throw new IOException("ZooKeeper's client cannot use enclave TLS: " + e.getMessage(), e);
    } catch (NoSuchMethodError e) {
      throw new IOException(tooOld(), e);
    }
    if (!asked) {
      throw new IOException(tooOld());
    }
    GuardedClientCnxnSocket.requireSupported();
  }

  private static String tooOld() {
    return "Enclave TLS needs ZooKeeper's client 3.9.6 or later; an older one is on the class path";
  }

  /** Public only because ZooKeeper makes it by reflection. */
  public static final class Handover implements Supplier<SSLContext> {
    @Override
    public SSLContext get() {
      SSLContext context = OFFERED.get();
      OFFERED.remove();
      if (context == null) {
        throw new IllegalStateException("use the config from EnclaveTls itself, not a copy");
      }
      return context;
    }
  }
}
