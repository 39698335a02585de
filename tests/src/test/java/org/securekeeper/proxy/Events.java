package org.securekeeper.proxy;

import java.time.Instant;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.Watcher.Event.KeeperState;

/** A client's default watcher, whose events a test takes in order. */
final class Events implements Watcher {
  private record Heard(WatchedEvent event, Instant when) {}

  private final BlockingQueue<Heard> heard = new LinkedBlockingQueue<>();

  @Override
  public void process(WatchedEvent event) {
    heard.add(new Heard(event, Instant.now()));
  }

  /** Skips to the next event with this state, and returns when it came. */
  Instant await(KeeperState state) throws InterruptedException {
    while (true) {
      Heard next = take();
      if (next.event.getState() == state) {
        return next.when;
      }
    }
  }

  /** Skips to the next event of a node, and returns its type and path. */
  String awaitNode() throws InterruptedException {
    while (true) {
      WatchedEvent event = take().event;
      if (event.getPath() != null) {
        return event.getType() + " " + event.getPath();
      }
    }
  }

  private Heard take() throws InterruptedException {
    Heard next = heard.take();
    if (next.event.getState() == KeeperState.Expired) {
      throw new AssertionError("The session expired");
    }
    return next;
  }
}
