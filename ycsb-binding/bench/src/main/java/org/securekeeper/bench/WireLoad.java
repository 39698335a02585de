package org.securekeeper.bench;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A load that the generator sends on sessions which last from round to round. */
abstract class WireLoad implements Load {
  final Generator generator;
  final List<WireSession> sessions;
  private final int depth;

  WireLoad(Generator generator, Clients clients) {
    this.generator = generator;
    this.sessions = generator.open(clients.count());
    this.depth = clients.depth();
  }

  /** Null ends the round early. */
  abstract @Nullable Call next();

  @Override
  public Tally run(Duration length) {
    return generator.await(length, () -> ClosedLoop.start(sessions, depth, this::next, length));
  }

  @Override
  public void close() {
    generator.end(sessions);
  }
}
