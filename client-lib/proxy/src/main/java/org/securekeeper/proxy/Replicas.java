package org.securekeeper.proxy;

import io.netty.util.NetUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.securekeeper.base.SafeText;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The replicas' addresses, and which of them have given trouble lately. Safe for many threads. */
final class Replicas implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ProxyServer.class);
  private static final long DOUBT_NANOS = TimeUnit.MINUTES.toNanos(1);

  /** With the second for which the command lets Java keep an answer, this is within five. */
  private static final int LOOK_UP_SECONDS = 3;

  private record Trouble(long nanos, String reason) {}

  private final ScheduledExecutorService resolver;
  private final Map<InetSocketAddress, List<InetSocketAddress>> addresses = new HashMap<>();
  private final Map<InetSocketAddress, Trouble> troubles = new HashMap<>();

  @SuppressWarnings("FutureReturnValueIgnored") // It ends with the executor.
  Replicas(List<InetSocketAddress> names) {
    // A look-up blocks, and must hold up neither the clients nor the other names.
    resolver =
        Executors.newScheduledThreadPool(
            names.size(), new DefaultThreadFactory("proxy-names", true));
    for (InetSocketAddress name : names) {
      lookUp(name);
      resolver.scheduleWithFixedDelay(
          () -> lookUp(name), LOOK_UP_SECONDS, LOOK_UP_SECONDS, TimeUnit.SECONDS);
    }
  }

  /** In random order, but those that failed in the last minute at the end, the latest last. */
  synchronized List<InetSocketAddress> inOrderOfHope() {
    List<InetSocketAddress> all = new ArrayList<>();
    addresses.values().forEach(all::addAll);
    Collections.shuffle(all);
    long now = System.nanoTime();
    all.sort(Comparator.comparingLong(replica -> doubt(replica, now)));
    return all;
  }

  /** Clients retry every second or so, so a reason is logged only when it changes. */
  synchronized void failed(InetSocketAddress replica, String reason) {
    Trouble before = troubles.put(replica, new Trouble(System.nanoTime(), reason));
    if (before == null || !before.reason.equals(reason)) {
      LOG.warn("The replica at {} {}", name(replica), SafeText.escape(reason));
    }
  }

  synchronized void answered(InetSocketAddress replica) {
    if (troubles.remove(replica) != null) {
      LOG.info("The replica at {} answers again", name(replica));
    }
  }

  @Override
  public void close() {
    resolver.shutdownNow();
  }

  private long doubt(InetSocketAddress replica, long now) {
    Trouble trouble = troubles.get(replica);
    return trouble == null ? 0 : Math.max(0, DOUBT_NANOS - (now - trouble.nanos));
  }

  /** Each address keeps the name as it was given, which is what the certificate must hold. */
  private void lookUp(InetSocketAddress name) {
    try {
      found(
          name,
          Stream.of(InetAddress.getAllByName(name.getHostString()))
              .map(address -> new InetSocketAddress(address, name.getPort()))
              .toList());
    } catch (UnknownHostException e) {
      failed(name, "cannot be looked up: no such host"); // Its last addresses stay in use.
    }
  }

  private synchronized void found(InetSocketAddress name, List<InetSocketAddress> now) {
    addresses.put(name, now);
    troubles.remove(name);
  }

  private static String name(InetSocketAddress replica) {
    return NetUtil.toSocketAddressString(replica.getHostString(), replica.getPort());
  }
}
