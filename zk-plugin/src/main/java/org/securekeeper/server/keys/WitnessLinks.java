package org.securekeeper.server.keys;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.io.function.Uncheck;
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

  WitnessLinks(List<Endpoint> services, Enrolment enrolment, Party ledger, Runnable reportSoon) {
    this.replica = enrolment.replica();
    this.ledger = ledger;
    this.reportSoon = reportSoon;
    links = services.stream().map(it -> new Link(new ServiceLink(it, enrolment))).toList();
    links.forEach(link -> link.reviewIn(0));
  }

  /** A voucher waits until a witness has this statement. This does not block. */
  public void show(byte[] statement) {
    wanted = statement;
    for (Link link : links) {
      link.reviewIn(0);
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
    links.forEach(link -> link.service.close());
  }

  /** All but the volatile fields belong to the thread of its {@link ServiceLink}. */
  private final class Link {
    final ServiceLink service;

    /** This witness's last note, while it is in touch. */
    volatile byte[] note = new byte[0];

    /** Whether this witness is to hear the others' notes at once. */
    volatile boolean hasNews;

    private boolean saidClosed;

    private byte[] shown = wanted;
    private long beatAt = System.nanoTime();
    private boolean speaking;

    Link(ServiceLink service) {
      this.service = service;
    }

    void reviewIn(long nanos) {
      try {
        var unused = service.thread().schedule(this::review, nanos, NANOSECONDS);
      } catch (RejectedExecutionException closed) {
        // The replica is stopping.
      }
    }

    /** No failure may end the beats. */
    private void review() {
      boolean beat = hasNews || System.nanoTime() - beatAt >= 0;
      if (speaking || !(beat || (wanted != shown && note.length > 0))) {
        return;
      }
      speaking = true;
      shown = wanted;
      hasNews &= !beat;
      var unused =
          CompletableFuture.completedFuture(beat)
              .thenCompose(this::speak)
              .exceptionally(this::lose)
              .whenComplete((calm, failure) -> spoken(beat, Boolean.TRUE.equals(calm)));
    }

    private void spoken(boolean beat, boolean calm) {
      speaking = false;
      if (beat || !calm) {
        long pause = calm ? CALM_NANOS : EAGER_NANOS;
        beatAt = System.nanoTime() + pause;
        reviewIn(pause);
      }
      review();
    }

    /** Gives whether all is well. */
    private CompletableFuture<Boolean> speak(boolean beat) {
      Founding founding = ledger.founding.get();
      if (founding == null || founding.witnesses().isEmpty()) {
        witnessedAt = System.nanoTime();
      }
      if (founding == null) {
        return CompletableFuture.completedFuture(false);
      }
      Optional<LedgerReport> report = ledger.report.get();
      List<byte[]> others = beat ? othersNotes() : List.of();
      byte[] date = beat ? ledger.date.get() : new byte[0];
      return service
          .send(new WitnessCall(replica, highest(shown, report), others, date))
          .thenApply(
              frame -> {
                WitnessCall.Reply reply = Uncheck.apply(WitnessCall.Reply::decode, frame);
                ledger.onNote.accept(reply.note());
                take(Uncheck.apply(Note::decode, reply.note()), reply.note(), founding);
                if (beat) {
                  ledger.onNonce.accept(reply.nonce());
                }
                if (saidClosed && !others.isEmpty()) {
                  reportSoon
                      .run(); // This may have been the last witness that the owner waited for.
                }
                return report.filter(it -> it.state() == LedgerReport.State.IN_SERVICE).isPresent();
              });
    }

    private boolean lose(Throwable failure) {
      IOException explained = service.giveUp(failure);
      Founding founding = ledger.founding.get();
      if (note.length > 0 && founding != null && !founding.witnesses().isEmpty()) {
        LOG.warn("A witness is out of touch: {}", explained.getMessage());
      }
      note = new byte[0];
      return false;
    }

    private void take(Note heard, byte[] signed, Founding founding) {
      note = signed;
      if (!heard.closed() && founding.witnesses().contains(heard.witness())) {
        witnessedAt = System.nanoTime();
      }
      if (heard.closed() && !saidClosed) {
        for (Link link : links) {
          link.hasNews = true;
          link.reviewIn(0);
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

  private static Optional<Statement> highest(byte[] awaited, Optional<LedgerReport> report) {
    Stream<Statement> urgent =
        awaited.length == 0 ? Stream.of() : Stream.of(Uncheck.apply(Statement::decode, awaited));
    return Stream.concat(urgent, report.flatMap(LedgerReport::statement).stream())
        .max(
            Comparator.comparingLong(Statement::number)
                .thenComparingLong(it -> it.committed().height()));
  }
}
