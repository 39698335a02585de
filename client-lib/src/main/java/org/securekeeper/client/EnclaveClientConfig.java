package org.securekeeper.client;

import java.io.IOException;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.apache.zookeeper.ClientCnxnSocketNetty;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.common.ClientX509Util;
import org.apache.zookeeper.common.X509Exception;

/**
 * Gives ZooKeeper's client an {@link SSLContext} of its own.
 *
 * <p>ZooKeeper asks its config for a supplier's class name, and at once calls a new instance on the
 * same thread. The context crosses that gap in a thread-local, so that clients of different
 * clusters can share a JVM.
 */
final class EnclaveClientConfig extends ZKClientConfig {
  private static final String SUPPLIER = "zookeeper.ssl.context.supplier.class";
  private static final ThreadLocal<SSLContext> OFFERED = new ThreadLocal<>();

  private final SSLContext context;
  private volatile boolean asked;

  EnclaveClientConfig(SSLContext context) {
    this.context = context;
    setProperty(SECURE_CLIENT, "true");
    setProperty(ZOOKEEPER_CLIENT_CNXN_SOCKET, ClientCnxnSocketNetty.class.getName());
    setProperty("zookeeper.ssl.sslProvider", "JDK");
    setProperty("zookeeper.ssl.enabledProtocols", "TLSv1.3,TLSv1.2");
    setProperty("zookeeper.ssl.hostnameVerification", "true");
  }

  @Override
  public String getProperty(String key) {
    if (!SUPPLIER.equals(key)) {
      return super.getProperty(key);
    }
    asked = true;
    OFFERED.set(context);
    return Handover.class.getName();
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
