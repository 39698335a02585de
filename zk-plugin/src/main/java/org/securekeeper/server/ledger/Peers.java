package org.securekeeper.server.ledger;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.zookeeper.server.Members;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.FieldWriter;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The dialling end of the links between ledgers: one to each other member, made anew as needed. */
final class Peers {
  private static final Logger LOG = LoggerFactory.getLogger(Peers.class);
  private static final long REDIAL_NANOS = MILLISECONDS.toNanos(100);

  /** A peer says hello many times in this span, or is out of touch. */
  private static final int SILENCE_MILLIS = 3_000;

  /** A peer writes its whole export before it sends the first byte. */
  private static final int EXPORT_MILLIS = 30_000;

  private final Members members;
  private final Supplier<@Nullable Feed> feed;
  private final ThreadFactory threads = new DefaultThreadFactory("securekeeper-ledger-in", true);
  private final Map<Long, Link> links = new HashMap<>();

  Peers(Members members, Supplier<@Nullable Feed> feed) {
    this.members = members;
    this.feed = feed;
  }

  /** Keeps a link to each of these servers, and to no other. */
  void listenTo(Set<Long> servers) {
    links.values().forEach(link -> link.wanted = servers.contains(link.server));
    links.values().removeIf(link -> !link.wanted);
    for (long server : servers) {
      if (server != members.self() && !links.containsKey(server)) {
        Link link = new Link(server);
        links.put(server, link);
        threads.newThread(link::run).start();
      }
    }
  }

  List<Hello> inTouch() {
    return links.values().stream()
        .filter(link -> link.up)
        .map(link -> link.hello)
        .filter(Objects::nonNull)
        .toList();
  }

  /** Also from peers that have gone, since a resignation is the last thing that they say. */
  List<byte[]> resignations() {
    return links.values().stream()
        .map(link -> link.hello)
        .filter(Objects::nonNull)
        .flatMap(hello -> hello.resignations().stream())
        .toList();
  }

  /** The last of each peer, for a ledger that has a new state or generation. */
  Stream<Feed.Heard> endorsements() {
    return links.values().stream().map(link -> new Feed.Heard(Feed.ENDORSEMENT, link.endorsement));
  }

  DataInputStream fetchExport(long server) throws IOException {
    return open(server, new FieldWriter().i32(Publisher.EXPORT), EXPORT_MILLIS);
  }

  Stretch fetchStretch(long server, long after, long goal) throws IOException {
    FieldWriter wish = new FieldWriter().i32(Publisher.STRETCH).i64(after).i64(goal);
    try (DataInputStream in = open(server, wish, EXPORT_MILLIS)) {
      return Stretch.read(in);
    }
  }

  /** One that does not answer counts as having no bundle. */
  Footing fetchFooting(long server) {
    try (DataInputStream in =
        open(server, new FieldWriter().i32(Publisher.FOOTING), SILENCE_MILLIS)) {
      return Footing.decode(Frames.read(in));
    } catch (IOException | RuntimeException e) {
      return Footing.of(null, false);
    }
  }

  private DataInputStream open(long server, FieldWriter wish, int patience) throws IOException {
    Socket socket = members.dial(server);
    try {
      socket.setSoTimeout(patience);
      socket.getOutputStream().write(wish.toBytes());
      return new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  private final class Link {
    final long server;
    volatile boolean wanted = true;
    volatile boolean up;
    volatile @Nullable Hello hello;
    volatile byte[] endorsement = new byte[0];

    Link(long server) {
      this.server = server;
    }

    void run() {
      while (wanted) {
        try (DataInputStream in =
            open(server, new FieldWriter().i32(Publisher.NEWS), SILENCE_MILLIS)) {
          while (wanted) {
            take(in.readInt(), Frames.read(in));
          }
        } catch (IOException | RuntimeException e) {
          if (up) {
            LOG.info("The ledger has lost touch with server {}: {}", server, e.toString());
          }
        }
        up = false;
        LockSupport.parkNanos(REDIAL_NANOS);
      }
    }

    private void take(int kind, byte[] message) throws IOException {
      if (kind == Publisher.HELLO) {
        hello = Hello.decode(message);
        up = true;
      } else if (kind == Publisher.ENDORSEMENT) {
        endorsement = message;
        Feed target = feed.get();
        if (target != null) {
          target.hear(Feed.ENDORSEMENT, message);
          target.drainSoon();
        }
      }
    }
  }
}
