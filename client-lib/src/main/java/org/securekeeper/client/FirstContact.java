package org.securekeeper.client;

import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.client.ConnectStringParser;
import org.apache.zookeeper.client.HostProvider;
import org.apache.zookeeper.client.StaticHostProvider;
import org.jspecify.annotations.Nullable;
import org.securekeeper.evidence.EvidenceRefusedException;

/**
 * Follows a new client from replica to replica. ZooKeeper retries for ever and tells its caller
 * nothing, so this is where a refusal becomes an exception.
 */
final class FirstContact implements HostProvider {
  private final HostProvider hosts;
  private final Map<String, CertificateException> refusals = new ConcurrentSkipListMap<>();
  private final CountDownLatch connected = new CountDownLatch(1);
  private final CountDownLatch roundOver = new CountDownLatch(1);
  private final AtomicLong attempts = new AtomicLong();
  private volatile @Nullable EvidenceRefusedException pending;
  private volatile boolean abandoned;

  FirstContact(String connectString) {
    hosts = new StaticHostProvider(new ConnectStringParser(connectString).getServerAddresses());
  }

  void refused(String replica, CertificateException reason) {
    if (isPending(reason)) {
      // No verdict yet, so the round starts again.
      pending = (EvidenceRefusedException) reason;
      attempts.set(0);
    } else if (connected.getCount() > 0) {
      refusals.put(replica, reason);
    }
  }

  static boolean isPending(CertificateException refusal) {
    return refusal instanceof EvidenceRefusedException evidence && evidence.pending().isPresent();
  }

  /** Why there is no session although no replica was refused. */
  String likelyCause() {
    EvidenceRefusedException last = pending;
    return last != null && !last.pending().orElseThrow().toCompletableFuture().isDone()
        ? "The " + last.getMessage()
        : "The replicas are down, not provisioned, or do not accept this client's certificate";
  }

  /** The session shows in an event. {@link #onConnected} comes before the client has its id. */
  Watcher before(@Nullable Watcher watcher) {
    return event -> {
      if (event.getState() == KeeperState.SyncConnected
          || event.getState() == KeeperState.ConnectedReadOnly) {
        connected.countDown();
        roundOver.countDown();
      }
      if (watcher != null && !abandoned) {
        watcher.process(event);
      }
    };
  }

  /**
   * The caller never gets this client, so its watcher must hear no more of it. Curator answers an
   * event by making another client, and would go on so for ever, even after it is closed.
   */
  void abandon() {
    abandoned = true;
  }

  /** Waits for a session. A refusal ends the wait once each replica has been tried. */
  boolean awaitSession(long millis) throws IOException, InterruptedException {
    long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
    roundOver.await(millis, TimeUnit.MILLISECONDS);
    throwIfRefused(1);
    boolean done = connected.await(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
    throwIfRefused(1);
    return done;
  }

  /** Waits until each replica has been tried, and throws only if none is left to hope for. */
  void awaitRound(long millis) throws IOException, InterruptedException {
    roundOver.await(millis, TimeUnit.MILLISECONDS);
    throwIfRefused(hosts.size());
  }

  private void throwIfRefused(int replicas) throws IOException {
    if (connected.getCount() > 0 && refusals.size() >= replicas) {
      throw new IOException(
          refusals.entrySet().stream()
              .map(refusal -> refusal.getKey() + ": " + refusal.getValue().getMessage())
              .collect(Collectors.joining("; ", "No replica could be trusted. ", "")),
          refusals.values().iterator().next());
    }
  }

  @Override
  public InetSocketAddress next(long spinDelay) {
    if (attempts.getAndIncrement() == hosts.size()) {
      roundOver.countDown();
    }
    return asDialled(hosts.next(spinDelay));
  }

  /**
   * ZooKeeper looks up the name of a bare IP address for SASL, and TLS would then check the
   * certificate against whatever reverse DNS said. An address that has a name is not looked up.
   */
  private static InetSocketAddress asDialled(InetSocketAddress address) {
    if (address.isUnresolved()) {
      return address;
    }
    try {
      byte[] ip = address.getAddress().getAddress();
      InetAddress named =
          address.getAddress() instanceof Inet6Address v6 && v6.getScopeId() != 0
              ? Inet6Address.getByAddress(address.getHostString(), ip, v6.getScopeId())
              : InetAddress.getByAddress(address.getHostString(), ip);
      return new InetSocketAddress(named, address.getPort());
    } catch (UnknownHostException e) {
      throw new IllegalStateException("A resolved address has a bad length", e);
    }
  }

  @Override
  public int size() {
    return hosts.size();
  }

  @Override
  public void onConnected() {
    hosts.onConnected();
  }

  @Override
  public boolean updateServerList(
      Collection<InetSocketAddress> servers, InetSocketAddress current) {
    return hosts.updateServerList(servers, current);
  }
}
