package org.securekeeper.bench;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Clients that connect, shake hands in full, get a session and close it, over and over. */
final class SessionChurn implements Load {
  private final Generator generator;
  private final int clients;

  SessionChurn(Generator generator, int clients) {
    this.generator = generator;
    this.clients = clients;
  }

  @Override
  public Tally run(Duration length) {
    Tally tally = new Tally();
    long deadline = System.nanoTime() + length.toNanos();
    return generator.await(
        length,
        () ->
            CompletableFuture.allOf(
                    IntStream.range(0, clients)
                        .mapToObj(client -> repeat(tally, deadline))
                        .toArray(CompletableFuture<?>[]::new))
                .thenApply(all -> tally));
  }

  private CompletableFuture<Tally> repeat(Tally tally, long deadline) {
    long start = System.nanoTime();
    return generator
        .connect()
        .thenCompose(WireSession::end)
        .exceptionally(failure -> false)
        .thenCompose(
            right -> {
              long now = System.nanoTime();
              tally.add(now - start, right);
              // A client stops at its first failure, so a dead server is not hammered.
              return right && now - deadline < 0
                  ? repeat(tally, deadline)
                  : CompletableFuture.completedFuture(tally);
            });
  }
}
