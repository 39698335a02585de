package org.securekeeper.evidence;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a service's answers. Each download has a thread of its own, so no caller has to wait. */
final class CollateralService extends CollateralSource {
  static final Duration KEEP = Duration.ofMinutes(10);

  /** Longer than a ZooKeeper client's pause, so that its next attempt learns of the failure. */
  static final Duration KEEP_FAILURE = Duration.ofSeconds(5);

  // The host chooses the FMSPC in a quote that is not yet verified, so the cache needs a bound.
  private static final int MAX_FAMILIES = 64;
  private static final Logger LOG = LoggerFactory.getLogger(CollateralService.class);

  /** {@code good} is the last download that succeeded. One under way is never due. */
  private record Kept(Supply supply, @Nullable Collateral good, Instant due) {}

  private final CollateralApi api;
  private final InstantSource clock;
  private final Map<Query, Kept> cache = new HashMap<>();

  CollateralService(CollateralApi api, InstantSource clock) {
    this.api = api;
    this.clock = clock;
  }

  @Override
  synchronized Supply supply(Query query) throws IOException {
    Kept kept = cache.get(query);
    if (kept != null && clock.instant().isBefore(kept.due())) {
      return kept.supply();
    }
    if (kept == null && cache.size() >= MAX_FAMILIES) {
      makeRoom();
    }
    Supply supply = new Supply(new CompletableFuture<>(), kept == null ? null : kept.good());
    Thread thread = new Thread(() -> download(query, supply), "securekeeper-collateral");
    thread.setDaemon(true);
    thread.start();
    cache.put(query, new Kept(supply, supply.earlier(), Instant.MAX));
    return supply;
  }

  /** Made-up families go first, since the real ones' copies may be needed in an outage. */
  private void makeRoom() throws IOException {
    if (!cache.values().removeIf(kept -> kept.supply().newest().isCompletedExceptionally())
        && !cache.values().removeIf(kept -> kept.supply().newest().isDone())) {
      throw new IOException(MAX_FAMILIES + " downloads from " + api + " are under way already");
    }
  }

  private void download(Query query, Supply supply) {
    Collateral collateral = supply.earlier();
    try {
      collateral = api.download(query);
    } catch (IOException | RuntimeException e) {
      if (collateral == null) {
        keep(query, new Kept(supply, null, clock.instant().plus(KEEP_FAILURE)));
        supply.newest().completeExceptionally(e);
        return;
      }
      // An outage need not stop renewals: the verifier refuses this copy once Intel's dates end.
      LOG.warn("Going on with the collateral fetched earlier: {}", e.getMessage());
    }
    keep(query, new Kept(supply, collateral, clock.instant().plus(KEEP)));
    supply.newest().complete(collateral);
  }

  private synchronized void keep(Query query, Kept kept) {
    cache.put(query, kept);
  }

  @Override
  public String toString() {
    return api.toString();
  }
}
