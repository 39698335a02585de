package org.securekeeper.client;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.cert.CertificateException;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.client.ConnectStringParser;
import org.apache.zookeeper.client.HostProvider;
import org.apache.zookeeper.client.StaticHostProvider;
import org.jspecify.annotations.Nullable;

/**
 * Follows a new client from replica to replica. ZooKeeper retries for ever and tells its caller
 * nothing, so this is where a refusal becomes an exception.
 */
final class FirstContact implements HostProvider {
  private final HostProvider hosts;
  private final Map<String, CertificateException> refusals = new ConcurrentSkipListMap<>();
  private final CountDownLatch connected = new CountDownLatch(1);
  private final CountDownLatch roundOver = new CountDownLatch(1);
  private long attempts;

  FirstContact(String connectString) {
    hosts = new StaticHostProvider(new ConnectStringParser(connectString).getServerAddresses());
  }

  void refused(String replica, CertificateException reason) {
    if (connected.getCount() > 0) {
      refusals.put(replica, reason);
    }
  }

  /** The session shows in an event. {@link #onConnected} comes before the client has its id. */
  Watcher before(@Nullable Watcher watcher) {
    return event -> {
      if (event.getState() == KeeperState.SyncConnected
          || event.getState() == KeeperState.ConnectedReadOnly) {
        connected.countDown();
        roundOver.countDown();
      }
      if (watcher != null) {
        watcher.process(event);
      }
    };
  }

  /** Waits until one replica has answered or each has been tried once. */
  void awaitRound(long nanos) throws IOException, InterruptedException {
    roundOver.await(nanos, TimeUnit.NANOSECONDS);
    throwIfRefused();
  }

  boolean awaitSession(long nanos) throws IOException, InterruptedException {
    boolean done = connected.await(nanos, TimeUnit.NANOSECONDS);
    throwIfRefused();
    return done;
  }

  private void throwIfRefused() throws IOException {
    if (connected.getCount() > 0 && !refusals.isEmpty()) {
      throw new IOException(
          refusals.entrySet().stream()
              .map(refusal -> refusal.getKey() + ": " + refusal.getValue().getMessage())
              .collect(Collectors.joining("; ", "No replica could be trusted. ", "")),
          refusals.values().iterator().next());
    }
  }

  @Override
  public InetSocketAddress next(long spinDelay) {
    if (attempts++ == hosts.size()) {
      roundOver.countDown();
    }
    return hosts.next(spinDelay);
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
