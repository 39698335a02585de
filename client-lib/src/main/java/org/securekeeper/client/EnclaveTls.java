package org.securekeeper.client;

import io.netty.channel.Channel;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.PublicKey;
import java.security.cert.CertificateException;
import java.security.interfaces.EdECPublicKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509ExtendedTrustManager;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.jspecify.annotations.Nullable;
import org.securekeeper.client.EnclaveTrustManager.EvidenceCheck;
import org.securekeeper.evidence.CollateralSource;
import org.securekeeper.evidence.Evidence;
import org.securekeeper.evidence.EvidenceVerifier;
import org.securekeeper.evidence.Pem;
import org.securekeeper.evidence.TrustPolicy;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes ZooKeeper's own clients that talk only to attested enclaves. They pad their requests, and
 * leave a replica before its certificate ends. Safe for many threads.
 *
 * <pre>{@code
 * EnclaveTls tls =
 *     EnclaveTls.builder(Path.of("client"))
 *         .measurements(measurement)
 *         .collateral(CollateralSource.service(pccs))
 *         .build();
 * ZooKeeper zk = tls.connect("zk1:2181,zk2:2181,zk3:2181", 30_000, watcher);
 * }</pre>
 */
public final class EnclaveTls {
  /** The default of {@link Builder#padWrites}. */
  public static final int DEFAULT_WRITE_PADDING = 1024;

  private static final int MAX_WRITE_PADDING = 1 << 20;
  private static final Logger LOG = LoggerFactory.getLogger(EnclaveTls.class);

  private final KeyManager[] identity;
  private final X509ExtendedTrustManager authorities;
  private final EvidenceCheck evidence;
  private final Safeguards safeguards;
  private final SSLContext forOwnChannels;
  private final BiConsumer<String, CertificateException> listener;
  private final Map<String, String> logged = new ConcurrentHashMap<>();

  private EnclaveTls(Builder from, TrustPolicy policy)
      throws IOException, GeneralSecurityException {
    identity = Credentials.identity(from.certificate, from.key, from.passphrase);
    authorities = Credentials.authorities(from.serverCa);
    if (from.certificateOnly) {
      evidence = certificate -> {};
    } else {
      EvidenceVerifier verifier = new EvidenceVerifier(policy, from.collateral).withoutWaiting();
      // There are two while the owner replaces its key.
      List<byte[]> ownerKeys = new ArrayList<>();
      for (PublicKey key : Pem.publicKeys(from.ownerKey)) {
        ownerKeys.add(ownerKey(key, from.ownerKey));
      }
      evidence =
          certificate -> {
            Stream<byte[]> claimed = ownerKeys.stream().filter(Evidence.from(certificate)::obeys);
            verifier.verify(certificate, claimed.findFirst().orElse(ownerKeys.get(0)));
          };
    }
    safeguards = new Safeguards(from.writePadding);
    listener = from.listener;
    forOwnChannels = context(listener);
  }

  /**
   * Starts from a folder that {@code client issue} wrote: {@code cert.pem}, {@code key.pem}, {@code
   * ca.pem} and {@code owner.pem}. The builder can replace each of them.
   */
  public static Builder builder(Path folder) {
    return new Builder(folder);
  }

  /**
   * Returns a client that has a session.
   *
   * @param watcher the default watcher, if any
   * @throws IOException if no replica gave a session. As soon as each has been tried and one was
   *     refused, the message names the check that failed, and the cause is the refusal.
   */
  public ZooKeeper connect(String connectString, int sessionTimeoutMs, @Nullable Watcher watcher)
      throws IOException, InterruptedException {
    return open(connectString, sessionTimeoutMs, watcher, false, true);
  }

  /**
   * Has the shape of Curator's {@code ZookeeperFactory}. Throws as {@link #connect} does if every
   * replica is refused. If one is merely down, it returns a client that goes on trying.
   */
  public ZooKeeper newZooKeeper(
      String connectString, int sessionTimeoutMs, @Nullable Watcher watcher, boolean canBeReadOnly)
      throws IOException, InterruptedException {
    return open(connectString, sessionTimeoutMs, watcher, canBeReadOnly, false);
  }

  /**
   * A new config for code that calls ZooKeeper's constructors itself. Pass this object on, not its
   * properties. Refusals reach only the log and {@link Builder#onRefusal}.
   */
  public ZKClientConfig clientConfig() {
    return config(this::report);
  }

  /**
   * Puts enclave TLS at the front of a channel to a replica. Each request must then be written as
   * one buffer. A refusal fails the handshake, and is not logged.
   *
   * @param replica its host string is what the certificate must name
   * @param maxRequest the replica's {@code jute.maxbuffer}
   * @param leaving hears why, just before the channel is closed for its certificate or its pings
   */
  public void secure(
      Channel channel, InetSocketAddress replica, int maxRequest, Consumer<String> leaving) {
    SSLEngine engine = forOwnChannels.createSSLEngine(replica.getHostString(), replica.getPort());
    engine.setUseClientMode(true);
    SSLParameters parameters = engine.getSSLParameters();
    parameters.setProtocols(new String[] {"TLSv1.3"});
    parameters.setEndpointIdentificationAlgorithm("HTTPS");
    engine.setSSLParameters(parameters);
    channel.pipeline().addFirst(new SslHandler(engine));
    safeguards.addTo(channel, maxRequest, leaving);
  }

  private ZooKeeper open(
      String hosts, int timeoutMs, @Nullable Watcher watcher, boolean readOnly, boolean needSession)
      throws IOException, InterruptedException {
    FirstContact contact = new FirstContact(hosts);
    ZKClientConfig config =
        config(((BiConsumer<String, CertificateException>) contact::refused).andThen(this::report));
    ZooKeeper zk =
        new ZooKeeper(hosts, timeoutMs, contact.before(watcher), readOnly, contact, config);
    try {
      if (!needSession) {
        contact.awaitRound(timeoutMs);
      } else if (!contact.awaitSession(timeoutMs)) {
        throw new IOException(
            "No session with %s after %d ms. %s"
                .formatted(hosts, timeoutMs, contact.likelyCause()));
      }
      return zk;
    } catch (IOException | InterruptedException e) {
      contact.abandon();
      closeLater(zk);
      throw e;
    }
  }

  /**
   * A client without a session closes only after its pause between attempts, which takes seconds.
   */
  private static void closeLater(ZooKeeper zk) {
    Runnable close =
        () -> {
          try {
            zk.close();
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
          }
        };
    Thread thread = new Thread(close, "securekeeper-close");
    thread.setDaemon(true);
    thread.start();
  }

  private EnclaveClientConfig config(BiConsumer<String, CertificateException> refused) {
    return new EnclaveClientConfig(context(refused), safeguards);
  }

  private SSLContext context(BiConsumer<String, CertificateException> refused) {
    TrustManager trust = new EnclaveTrustManager(authorities, evidence, refused);
    try {
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(identity, new TrustManager[] {trust}, null);
      return context;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("This JVM has no TLS", e);
    }
  }

  private void report(String replica, CertificateException refusal) {
    if (FirstContact.isPending(refusal)) {
      LOG.info("Will try {} again: {}", replica, refusal.getMessage());
      return;
    }
    // ZooKeeper retries every second, so a reason is logged only when it changes.
    String reason = String.valueOf(refusal.getMessage());
    if (!reason.equals(logged.put(replica, reason))) {
      LOG.error("Refused the replica at {}: {}", replica, reason);
    }
    listener.accept(replica, refusal);
  }

  private static byte[] ownerKey(PublicKey key, Path file) throws IOException {
    if (!(key instanceof EdECPublicKey edwards)
        || !edwards.getParams().getName().equals("Ed25519")) {
      throw new IOException(file + " is not an owner key, which is an Ed25519 public key");
    }
    return SubjectPublicKeyInfo.getInstance(key.getEncoded()).getPublicKeyData().getBytes();
  }

  /** Collects a client's files and what it expects of an enclave. */
  public static final class Builder {
    private final Set<String> measurements = new TreeSet<>();
    private Path certificate;
    private Path key;
    private char @Nullable [] passphrase;
    private Path serverCa;
    private Path ownerKey;
    private TrustPolicy policy = TrustPolicy.forHardware();
    private boolean allowSoftware;
    private boolean certificateOnly;
    private int writePadding = DEFAULT_WRITE_PADDING;
    private CollateralSource collateral = CollateralSource.none();
    private BiConsumer<String, CertificateException> listener = (replica, refusal) -> {};

    private Builder(Path folder) {
      certificate = folder.resolve("cert.pem");
      key = folder.resolve("key.pem");
      serverCa = folder.resolve("ca.pem");
      ownerKey = folder.resolve("owner.pem");
    }

    /** The client's certificate chain and key, which may be one file. */
    public Builder identity(Path certificate, Path key) {
      this.certificate = certificate;
      this.key = key;
      return this;
    }

    /** For an encrypted key. The caller may wipe it after {@link #build}. */
    public Builder passphrase(char[] passphrase) {
      this.passphrase = passphrase;
      return this;
    }

    public Builder serverCa(Path file) {
      serverCa = file;
      return this;
    }

    public Builder ownerKey(Path file) {
      ownerKey = file;
      return this;
    }

    /** Adds enclave measurements, in hex. List the old and the new one across an upgrade. */
    public Builder measurements(String... hex) {
      measurements.addAll(List.of(hex));
      return this;
    }

    /** For more TCB statuses than {@code UpToDate}, for advisories, or for a list of platforms. */
    public Builder trustPolicy(TrustPolicy policy) {
      this.policy = policy;
      return this;
    }

    /** Needed to check a hardware enclave's quote. */
    public Builder collateral(CollateralSource source) {
      collateral = source;
      return this;
    }

    /** Accepts backends that give no isolation, whose evidence any host can make up. */
    public Builder insecureAllowSoftware() {
      allowSoftware = true;
      return this;
    }

    /**
     * Checks a replica's certificate and not its evidence, and so relies on the owner's checks, as
     * any TLS client does. It takes the place of {@link #measurements}.
     */
    public Builder certificateOnly() {
      certificateOnly = true;
      return this;
    }

    /**
     * On the wire, each value that is written takes this many bytes, doubled as often as it needs.
     * Choose the size of the owner's {@code pad} rule. With 0, no request is padded.
     */
    public Builder padWrites(int bytes) {
      if (bytes < 0 || bytes > MAX_WRITE_PADDING) {
        throw new IllegalArgumentException(
            "The padding of writes must be from 0 to " + MAX_WRITE_PADDING + " bytes");
      }
      writePadding = bytes;
      return this;
    }

    /**
     * Hears of every refused replica, as {@code host:port}, also when a client reconnects. It runs
     * on the client's network thread, so it must not block or call the client.
     */
    public Builder onRefusal(BiConsumer<String, CertificateException> listener) {
      this.listener = listener;
      return this;
    }

    /**
     * Reads the files.
     *
     * @throws IOException if one cannot be used; the message says which and why
     */
    public EnclaveTls build() throws IOException {
      Set<String> all = new TreeSet<>(measurements);
      all.addAll(policy.measurements());
      if (certificateOnly && !all.isEmpty()) {
        throw new IllegalStateException("certificateOnly would leave the measurements unchecked");
      }
      if (all.isEmpty() && !certificateOnly) {
        throw new IllegalStateException("No enclave would be trusted: name a measurement");
      }
      TrustPolicy effective =
          (allowSoftware ? policy.withInsecureSoftware() : policy).withMeasurements(all);
      try {
        EnclaveTls tls = new EnclaveTls(this, effective);
        tls.config(listener).requireHonoured();
        return tls;
      } catch (GeneralSecurityException e) {
        throw new IOException(
            key + " and " + certificate + " cannot be used: " + e.getMessage(), e);
      }
    }
  }
}
