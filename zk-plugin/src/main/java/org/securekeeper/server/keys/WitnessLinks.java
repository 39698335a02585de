package org.securekeeper.server.keys;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.provision.Endpoint;
import org.securekeeper.server.provision.Enrolment;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.LedgerReport;
import org.securekeeper.server.provision.Note;
import org.securekeeper.server.provision.Statement;
import org.securekeeper.server.provision.WitnessCall;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries the ledger's statements to each attestation service, and their notes back and to each
 * other. Each link has a thread, so the fastest witness sets the pace. One statement is in flight
 * on a link, and the next covers all that has been committed meanwhile.
 */
public final class WitnessLinks implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(WitnessLinks.class);

  /** How often a link speaks although no voucher waits: in service, and out of it or cut off. */
  private static final long CALM_NANOS = SECONDS.toNanos(1);

  private static final long EAGER_NANOS = MILLISECONDS.toNanos(200);

  /** Replies wait this long for a witness, as through its restart, before clients are refused. */
  private static final long PATIENCE_NANOS = SECONDS.toNanos(10);

  /**
   * The ledger, as the links see it.
   *
   * @param founding gives null while the ledger is off
   * @param onNote takes a signed note
   * @param date gives the signed date of the last nonce that is committed, or no bytes
   */
  public record Party(
      Supplier<@Nullable Founding> founding,
      Supplier<Optional<LedgerReport>> report,
      Consumer<byte[]> onNote,
      Supplier<byte[]> date,
      Consumer<byte[]> onNonce) {}

  private final String replica;
  private final Party ledger;
  private final Runnable reportSoon;
  private final List<Link> links;
  private volatile byte[] wanted = new byte[0];
  private volatile long witnessedAt = System.nanoTime();
  private volatile boolean closed;

  WitnessLinks(List<Endpoint> services, Enrolment enrolment, Party ledger, Runnable reportSoon) {
    this.replica = enrolment.replica();
    this.ledger = ledger;
    this.reportSoon = reportSoon;
    ThreadFactory threads = new DefaultThreadFactory("securekeeper-witness", true);
    links = services.stream().map(it -> new Link(new ServiceLink(it, enrolment), threads)).toList();
    links.forEach(link -> link.thread.start());
  }

  /** A voucher waits until a witness has this statement. This does not block. */
  public void show(byte[] statement) {
    wanted = statement;
    for (Link link : links) {
      LockSupport.unpark(link.thread);
    }
  }

  /** Why no client can be served for want of a witness, or null. */
  public @Nullable String refusal() {
    Founding founding = ledger.founding.get();
    return founding == null
            || founding.witnesses().isEmpty()
            || System.nanoTime() - witnessedAt < PATIENCE_NANOS
        ? null
        : "each write waits for a witness, and none answers. Start 'securekeeper attest', and check"
            + " securekeeper.attestationService";
  }

  @Override
  public void close() {
    closed = true;
    links.forEach(link -> link.thread.interrupt());
  }

  private final class Link {
    final ServiceLink service;
    final Thread thread;

    /** This witness's last note, while it is in touch. */
    volatile byte[] note = new byte[0];

    /** Whether this witness is to hear the others' notes at once. */
    volatile boolean hasNews;

    private boolean saidClosed;

    Link(ServiceLink service, ThreadFactory threads) {
      this.service = service;
      thread = threads.newThread(this::run);
    }

    private void run() {
      try (service) {
        byte[] shown = wanted;
        long beatAt = System.nanoTime();
        while (!closed) {
          boolean beat = hasNews || System.nanoTime() - beatAt >= 0;
          if (beat || (wanted != shown && note.length > 0)) {
            shown = wanted;
            hasNews &= !beat;
            boolean calm = speak(shown, beat);
            if (beat || !calm) {
              beatAt = System.nanoTime() + (calm ? CALM_NANOS : EAGER_NANOS);
            }
          } else {
            LockSupport.parkNanos(beatAt - System.nanoTime());
          }
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
      }
    }

    /** Returns whether all is well. No failure may end the thread. */
    private boolean speak(byte[] awaited, boolean beat) throws InterruptedException {
      Founding founding = ledger.founding.get();
      if (founding == null || founding.witnesses().isEmpty()) {
        witnessedAt = System.nanoTime();
      }
      if (founding == null) {
        return false;
      }
      try {
        Optional<LedgerReport> report = ledger.report.get();
        List<byte[]> others = beat ? othersNotes() : List.of();
        byte[] date = beat ? ledger.date.get() : new byte[0];
        WitnessCall.Reply reply =
            service.ask(new WitnessCall(replica, highest(awaited, report), others, date));
        ledger.onNote.accept(reply.note());
        take(Note.decode(reply.note()), reply.note(), founding);
        if (beat) {
          ledger.onNonce.accept(reply.nonce());
        }
        if (saidClosed && !others.isEmpty()) {
          reportSoon.run(); // This may have been the last witness that the owner waited for.
        }
        return report.filter(it -> it.state() == LedgerReport.State.IN_SERVICE).isPresent();
      } catch (IOException | RuntimeException | OutOfMemoryError e) {
        if (note.length > 0 && !founding.witnesses().isEmpty()) {
          LOG.warn("A witness is out of touch: {}", e.getMessage());
        }
        note = new byte[0];
        return false;
      }
    }

    private void take(Note heard, byte[] signed, Founding founding) {
      note = signed;
      if (!heard.closed() && founding.witnesses().contains(heard.witness())) {
        witnessedAt = System.nanoTime();
      }
      if (heard.closed() && !saidClosed) {
        for (Link link : links) {
          link.hasNews = true;
          LockSupport.unpark(link.thread);
        }
      }
      saidClosed = heard.closed();
    }

    private List<byte[]> othersNotes() {
      return links.stream()
          .filter(link -> link != this)
          .map(link -> link.note)
          .filter(it -> it.length > 0)
          .toList();
    }
  }

  private static Optional<Statement> highest(byte[] awaited, Optional<LedgerReport> report)
      throws ProtocolException {
    Stream<Statement> urgent =
        awaited.length == 0 ? Stream.of() : Stream.of(Statement.decode(awaited));
    return Stream.concat(urgent, report.flatMap(LedgerReport::statement).stream())
        .max(
            Comparator.comparingLong(Statement::number)
                .thenComparingLong(it -> it.committed().height()));
  }
}
