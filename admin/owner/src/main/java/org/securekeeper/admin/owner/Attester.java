package org.securekeeper.admin.owner;

import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import org.securekeeper.admin.owner.Admission.Admitted;
import org.securekeeper.admin.owner.Sightings.Attested;
import org.securekeeper.admin.owner.Sightings.Sighting;
import org.securekeeper.base.RateLimit;
import org.securekeeper.evidence.CollateralSource;
import org.securekeeper.evidence.Evidence;
import org.securekeeper.evidence.EvidenceRefusedException;
import org.securekeeper.evidence.EvidenceVerifier;
import org.securekeeper.evidence.VerifiedEvidence;
import org.securekeeper.server.provision.Answer;
import org.securekeeper.server.provision.Custody;
import org.securekeeper.server.provision.Holding;
import org.securekeeper.server.provision.Protocol;

/** Decides what an enrolled replica gets, for the service and for the exchange of files alike. */
final class Attester {
  /** Renewing this often leaves the owner nearly the whole lifetime to be away. */
  private static final Duration RENEWAL = Duration.ofHours(1);

  private static final Duration SEEN_PRECISION = Duration.ofSeconds(10);
  private static final int ATTESTATIONS_A_MINUTE = 300;

  /** Any host can claim a bundle from the future, and must not fill the history that way. */
  private static final Duration BETWEEN_REISSUES = Duration.ofMinutes(10);

  private final OwnerFolder folder;
  private final Clock clock;
  private long nextReissue = System.nanoTime();
  private final Map<String, CollateralSource> collateral = new ConcurrentHashMap<>();
  private final Map<String, RateLimit> limits = new ConcurrentHashMap<>();

  Attester(OwnerFolder folder, Clock clock) {
    this.folder = folder;
    this.clock = clock;
  }

  /** Records a report, and answers with a challenge if the replica needs a new bundle. */
  Answer report(Admitted admitted) throws IOException {
    OwnerState state = admitted.state;
    Standby.hear(folder, admitted, clock.instant());
    // At once, so that a replica which has a choice turns to another service.
    Optional<String> obstacle = obstacle(admitted);
    Sighting before = folder.sightings().of(admitted.replica.name());
    if (obstacle.isPresent()) {
      // What holds for the whole folder is no replica's problem. The log needs the rest once.
      String own = mismatch(admitted).orElse("");
      if (!own.isEmpty() && !own.equals(before.refusal())) {
        folder.log().append("refused", own, details(admitted));
      }
      record(admitted, List.of(), sighting -> sighting.refused(own));
      return addressed(Answer.refused(state.serial(), obstacle.get()), admitted);
    }
    Holding held = admitted.request.holding();
    Attested attested = before.attested();
    boolean current =
        held.serial() == state.serial()
            && held.epochs().equals(state.keyset().epochs())
            && !isDue(held)
            && attested != null
            && attested.measurement().equals(admitted.request.measurement());
    // Only against the owner's newest bundle does an unknown epoch prove damage.
    List<Integer> dismissed = current ? neverMade(admitted) : List.of();
    // An upgraded replica was refused for its version.
    boolean well = current || before.version() != Protocol.VERSION;
    record(admitted, dismissed, sighting -> well ? sighting.refused("") : sighting);

    Answer answer = addressed(Answer.current(state.serial(), dismissed), admitted);
    // Before any bundle, so that no key is in use which only this folder has.
    Custody kept = admitted.request.custody();
    if (kept.length() == 0
        || !Arrays.equals(kept.receipt(), Receipt.of(state, admitted.history).encode())) {
      deposit(admitted, answer);
    }
    if (!Standby.is(folder)) {
      long now = clock.instant().getEpochSecond();
      answer.withHeartbeat(
          new Heartbeat(now, state.serial(), admitted.history.head()).encode(state));
    }
    return current ? answer : answer.withChallenge(Secret.randomBytes(32));
  }

  /** Makes the changes that need no person. Only the service does, and never under the lock. */
  void tend(Admitted admitted) throws IOException {
    if (!Standby.is(folder)) {
      Rotation.finishIfAllRead(folder, admitted.state);
      LedgerDefault.turnOnIfReady(folder, admitted.state);
      Floor.raise(folder, admitted.state);
      if (needsReissue(admitted)) {
        folder.advance("replace the bundles that were issued while a clock was ahead", state -> {});
      }
    }
  }

  /**
   * An enclave takes no bundle that is older than its own, and only a higher serial outranks a
   * later time. Both clocks must agree, or one that is behind now would issue certificates that
   * have ended.
   */
  private synchronized boolean needsReissue(Admitted admitted) {
    Holding held = admitted.request.holding();
    boolean needed =
        admitted.request.early()
            && held.isAheadOf(clock.instant())
            && held.serial() == admitted.state.serial()
            && System.nanoTime() - nextReissue >= 0;
    if (needed) {
      nextReissue = System.nanoTime() + BETWEEN_REISSUES.toNanos();
    }
    return needed;
  }

  /** So that {@code status} need not wait out a dead replica's silence. */
  synchronized void hungUp(String replica) {
    try {
      Sighting last = folder.sightings().of(replica);
      if (last.seen() > 0) {
        folder.sightings().put(replica, last.hungUp());
      }
    } catch (IOException e) {
      // Its silence shows soon enough.
    }
  }

  private Answer deposit(Admitted admitted, Answer answer) throws IOException {
    Receipt receipt = Receipt.of(admitted.state, admitted.history);
    folder.receipts().keep(receipt);
    return answer.withDeposit(Deposit.seal(admitted.state), receipt.encode());
  }

  /**
   * Grants a bundle, or says why not.
   *
   * @param nonce the open challenge, which the caller must never pass again
   */
  Answer attest(Admitted admitted, byte[] nonce) throws IOException {
    return addressed(decide(admitted, nonce), admitted);
  }

  /** What the owner saw last lets a restarted ledger know how much of its tail was committed. */
  private Answer addressed(Answer answer, Admitted admitted) throws IOException {
    return new LedgerSightings(folder, admitted.state)
        .lastSeen()
        .map(seen -> answer.withLastSeen(seen.statement().signed()))
        .orElse(answer);
  }

  private Answer decide(Admitted admitted, byte[] nonce) throws IOException {
    OwnerState state = admitted.state;
    String name = admitted.replica.name();
    if (!limits.computeIfAbsent(name, key -> RateLimit.perMinute(ATTESTATIONS_A_MINUTE)).allows()) {
      return Answer.refused(
          state.serial(), "it asked for over " + ATTESTATIONS_A_MINUTE + " bundles in a minute");
    }
    Optional<String> obstacle = obstacle(admitted).or(() -> aheadOfOwner(admitted));
    if (obstacle.isPresent()) {
      return refuse(admitted, obstacle.get());
    }
    VerifiedEvidence enclave;
    OwnerKey key;
    try {
      Evidence evidence = Evidence.parse(admitted.request.evidence());
      key =
          state.ownerKeys().stream()
              .filter(it -> evidence.obeys(it.publicKey()))
              .findFirst()
              .orElse(state.ownerKey());
      enclave = verifier(state).verify(evidence, key.publicKey(), nonce);
    } catch (EvidenceRefusedException e) {
      return refuse(admitted, String.valueOf(e.getMessage()));
    }
    if (enclave.hybridKey().isEmpty()) {
      return refuse(admitted, "its evidence has no hybrid key, which an honest host always sends");
    }
    byte[] grant = Grants.make(state, admitted.replica, enclave, key, clock.instant());
    Map<String, Object> details = details(admitted);
    details.put("backend", enclave.backend());
    details.put("measurement", enclave.measurement());
    enclave.platform().ifPresent(platform -> details.put("platform", platform));
    enclave.tcbStatus().ifPresent(status -> details.put("tcbStatus", status));
    enclave.tcbEvaluation().ifPresent(number -> details.put("tcbEvaluation", number));
    // No key leaves before the log has it.
    folder.log().append("granted", occasion(admitted), details);
    Attested attested =
        new Attested(
            enclave.backend(),
            enclave.measurement(),
            enclave.tcbStatus().orElse(null),
            enclave.tcbEvaluation().orElse(null),
            enclave.collateralEnds().map(Instant::getEpochSecond).orElse(null),
            Replacement.hex(key));
    List<Integer> dismissed = neverMade(admitted);
    record(admitted, dismissed, sighting -> sighting.granted(attested));
    return deposit(admitted, Answer.current(state.serial(), dismissed).withGrant(grant));
  }

  private Answer refuse(Admitted admitted, String reason) throws IOException {
    folder.log().append("refused", reason, details(admitted));
    record(admitted, List.of(), sighting -> sighting.refused(reason));
    return Answer.refused(admitted.state.serial(), reason);
  }

  /** Why no evidence could get this replica a bundle. */
  private Optional<String> obstacle(Admitted admitted) throws IOException {
    Optional<String> fork = Fork.of(folder, admitted.history).map(Fork::reason);
    Optional<String> stopped = Standby.whyStopped(folder, admitted.state, clock.instant());
    return mismatch(admitted).or(() -> fork).or(() -> stopped);
  }

  private static Optional<String> mismatch(Admitted admitted) {
    return Protocol.mismatch(admitted.request.version(), Protocol.VERSION);
  }

  /** A bundle from an old backup would take epochs away from the replica, and data with them. */
  private static Optional<String> aheadOfOwner(Admitted admitted) {
    OwnerState state = admitted.state;
    Holding held = admitted.request.holding();
    Set<Integer> made = new HashSet<>(state.keyset().epochs());
    state.retiredKeysets().forEach(keyset -> made.addAll(keyset.epochs()));
    if (held.serial() <= state.serial() && made.containsAll(held.epochs())) {
      return Optional.empty();
    }
    return Optional.of(
        "its bundle %d is newer than the owner's folder, which may be an old backup; restore the newest"
            .formatted(held.serial()));
  }

  private static List<Integer> neverMade(Admitted admitted) {
    Set<Integer> epochs = Set.copyOf(admitted.state.keyset().epochs());
    return admitted.request.unknownEpochs().stream()
        .filter(each -> !epochs.contains(each))
        .toList();
  }

  private boolean isDue(Holding held) {
    long interval = Math.min(RENEWAL.toSeconds(), (held.notAfter() - held.issued()) / 4);
    return clock.instant().getEpochSecond() > held.issued() + interval;
  }

  private static String occasion(Admitted admitted) {
    long held = admitted.request.holding().serial();
    return "the evidence passed, and the replica "
        + (held == 0
            ? "has no bundle"
            : held < admitted.state.serial()
                ? "has the older bundle " + held
                : "renews its bundle");
  }

  private EvidenceVerifier verifier(OwnerState state) {
    return new EvidenceVerifier(
        state.trust(),
        state
            .collateral()
            .map(location -> collateral.computeIfAbsent(location, CollateralSource::parse))
            .orElseGet(CollateralSource::none));
  }

  private static Map<String, Object> details(Admitted admitted) {
    return new HashMap<>(
        Map.of(
            "replica", admitted.replica.name(),
            "from", admitted.origin,
            "serial", admitted.state.serial()));
  }

  private synchronized void record(
      Admitted admitted, List<Integer> dismissed, UnaryOperator<Sighting> outcome)
      throws IOException {
    String name = admitted.replica.name();
    Sighting before = folder.sightings().of(name);
    long now = clock.instant().getEpochSecond();
    long seen = Math.abs(now - before.seen()) < SEEN_PRECISION.toSeconds() ? before.seen() : now;
    Sighting after = outcome.apply(before.reported(seen, admitted.request, dismissed));
    if (!after.equals(before)) {
      folder.sightings().put(name, after);
    }
  }
}
