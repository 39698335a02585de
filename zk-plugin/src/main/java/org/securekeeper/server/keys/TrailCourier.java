package org.securekeeper.server.keys;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.securekeeper.base.SafeText;
import org.securekeeper.server.monitor.TrailWriter;
import org.securekeeper.server.provision.Answer;
import org.securekeeper.server.provision.Endpoint;
import org.securekeeper.server.provision.Enrolment;
import org.securekeeper.server.provision.Request;
import org.securekeeper.server.provision.TrailPiece;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries the audit trail to the attestation service and to each standby, over connections of its
 * own, so that a long trail holds up no bundle. It remembers nothing: each round asks the service
 * what it has.
 */
final class TrailCourier implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(TrailCourier.class);

  // Where a file's first record has its chain id and nonce.
  private static final int ID_START = 13;
  private static final int ID_BYTES = 28;

  private final TrailWriter trail;
  private final Enrolment enrolment;
  private final List<Thread> threads = new ArrayList<>();

  /** Each service has every file before this one. */
  private final Map<Endpoint, Path> reached = new ConcurrentHashMap<>();

  TrailCourier(TrailWriter trail, Enrolment enrolment, List<Endpoint> services) {
    this.trail = trail;
    this.enrolment = enrolment;
    for (Endpoint service : Set.copyOf(services)) {
      threads.add(new Thread(() -> run(service), "securekeeper-trail-courier"));
    }
    for (Thread thread : threads) {
      thread.setDaemon(true);
      thread.start();
    }
  }

  @Override
  public void close() {
    threads.forEach(Thread::interrupt);
  }

  private void run(Endpoint service) {
    try (ServiceLink link = new ServiceLink(service, enrolment)) {
      for (String trouble = ""; ; Thread.sleep(Exchange.POLL.toMillis())) {
        try {
          round(service, link);
          trouble = "";
        } catch (IOException | RuntimeException e) {
          String now = SafeText.escape(String.valueOf(e.getMessage()));
          if (!now.equals(trouble) && trail.isInUse()) {
            LOG.warn("The audit trail does not reach {}: {}", service, now);
            trouble = now;
          }
          Thread.sleep(Exchange.POLL.multipliedBy(2).toMillis());
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void round(Endpoint service, ServiceLink link) throws IOException, InterruptedException {
    List<Path> files = trail.writtenFiles();
    boolean whole = trail.refusal() == null;
    // Not from the oldest, which the owner may have moved away on purpose.
    int first = files.size() - 1;
    while (first > 0 && send(link, files.get(first), false) == 0) {
      first--;
    }
    for (Path file : files.subList(Math.max(0, first), files.size())) {
      send(link, file, true);
      reached.put(service, file);
      if (reached.size() == threads.size()) {
        trail.release(Collections.min(reached.values()));
      }
    }
    if (whole) {
      ask(link, TrailPiece.END);
    }
  }

  /** Returns how much the service has of the file, after it was sent {@code all} or nothing. */
  private long send(ServiceLink link, Path path, boolean all)
      throws IOException, InterruptedException {
    try (FileChannel file = FileChannel.open(path)) {
      long size = file.size();
      String id = id(file);
      if (size < ID_START + ID_BYTES) {
        return 0;
      }
      long collected = ask(link, new TrailPiece(id, 0, new byte[0]));
      while (all && collected < size) {
        byte[] bytes = read(file, collected, TrailPiece.MAX_BYTES);
        if (bytes.length == 0 || !id.equals(id(file))) {
          throw new IOException(path + " was emptied while it was sent");
        }
        collected = ask(link, new TrailPiece(id, collected, bytes));
      }
      return collected;
    }
  }

  private long ask(ServiceLink link, TrailPiece piece) throws IOException, InterruptedException {
    Answer answer = link.ask(Request.delivering(enrolment, piece));
    if (answer.isRefusal()) {
      link.disconnect();
      throw new IOException(answer.refusal());
    }
    return answer.collected();
  }

  private static String id(FileChannel file) throws IOException {
    return HexFormat.of().formatHex(read(file, ID_START, ID_BYTES));
  }

  private static byte[] read(FileChannel file, long position, int most) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(most);
    file.read(bytes, position);
    return Arrays.copyOf(bytes.array(), bytes.position());
  }
}
