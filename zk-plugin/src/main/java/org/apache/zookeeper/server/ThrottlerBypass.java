package org.apache.zookeeper.server;

/**
 * Spares each request the hop to the {@link RequestThrottler}'s thread, which only passes it on
 * unless the operator has set a limit. Once there is one, every request goes that way for as long
 * as this server runs, since one that went round again could overtake one that waits there.
 */
final class ThrottlerBypass extends RequestThrottler {
  private final ZooKeeperServer server;
  private final RequestThrottler stock;
  private final DirectReads reads;
  private volatile boolean open = throttlerIsNeedless();

  private ThrottlerBypass(ZooKeeperServer server, RequestThrottler stock) {
    super(server);
    this.server = server;
    this.stock = stock;
    this.reads = new DirectReads(server);
  }

  /** For a running server, before a connection's first request. May be repeated. */
  static synchronized void install(ZooKeeperServer server) {
    RequestThrottler current = Private.THROTTLER.get(server);
    if (!(current instanceof ThrottlerBypass)) {
      Private.THROTTLER.set(server, new ThrottlerBypass(server, current));
    }
  }

  private static boolean throttlerIsNeedless() {
    return getMaxRequests() <= 0 && ZooKeeperServer.getThrottledOpWaitTime() <= 0;
  }

  @Override
  public void submitRequest(Request request) {
    if (!open || !throttlerIsNeedless()) {
      open = false;
      stock.submitRequest(request);
    } else if (!request.mustDrop()) {
      if (request.isStale()) {
        ServerMetrics.getMetrics().STALE_REQUESTS.add(1);
      }
      if (!reads.answer(request)) {
        server.submitRequestNow(request);
      }
    }
  }

  // The stock throttler takes its own lock.
  @Override
  @SuppressWarnings("UnsynchronizedOverridesSynchronized")
  public void throttleWake() {
    if (!open) {
      stock.throttleWake();
    }
  }

  @Override
  public int getInflight() {
    return stock.getInflight();
  }

  @Override
  public void shutdown() {
    open = false;
    reads.close();
    stock.shutdown();
  }
}
