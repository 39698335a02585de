package org.securekeeper.admin.owner;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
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
import org.securekeeper.server.provision.Holding;
import org.securekeeper.server.provision.Protocol;

/** Decides what an enrolled replica gets, for the service and for the exchange of files alike. */
final class Attester {
  /** Renewing this often leaves the owner nearly the whole lifetime to be away. */
  private static final Duration RENEWAL = Duration.ofHours(1);

  private static final Duration SEEN_PRECISION = Duration.ofSeconds(10);
  private static final int ATTESTATIONS_A_MINUTE = 300;

  private final OwnerFolder folder;
  private final Map<String, CollateralSource> collateral = new ConcurrentHashMap<>();
  private final Map<String, RateLimit> limits = new ConcurrentHashMap<>();

  Attester(OwnerFolder folder) {
    this.folder = folder;
  }

  /** Records a report, and answers with a challenge if the replica needs a new bundle. */
  Answer report(Admitted admitted) throws IOException {
    OwnerState state = admitted.state;
    // At once, so that a replica which has a choice turns to another service.
    Optional<String> obstacle = obstacle(admitted);
    Sighting before = folder.sightings().of(admitted.replica.name());
    if (obstacle.isPresent()) {
      // A replica asks twice a second, and the log needs each reason once.
      if (!obstacle.get().equals(before.refusal())) {
        folder.log().append("refused", obstacle.get(), details(admitted));
      }
      record(admitted, List.of(), sighting -> sighting.refused(obstacle.get()));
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
    record(admitted, dismissed, sighting -> current ? sighting.refused("") : sighting);
    Answer answer = addressed(Answer.current(state.serial(), dismissed), admitted);
    return current ? answer : answer.withChallenge(Secret.randomBytes(32));
  }

  /** Makes the changes that need no person. Only the service does, and never under the lock. */
  void tend(Admitted admitted) throws IOException {
    if (!Standby.is(folder)) {
      Rotation.finishIfAllRead(folder, admitted.state);
      LedgerDefault.turnOnIfReady(folder, admitted.state);
      Floor.raise(folder, admitted.state);
    }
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
    byte[] grant = Grants.make(state, admitted.replica, enclave, key, Instant.now());
    Map<String, Object> details = details(admitted);
    details.put("backend", enclave.backend());
    details.put("measurement", enclave.measurement());
    enclave.platform().ifPresent(platform -> details.put("platform", platform));
    enclave.tcbStatus().ifPresent(status -> details.put("tcbStatus", status));
    enclave.tcbEvaluation().ifPresent(number -> details.put("tcbEvaluation", number));
    // No key leaves before the log has it.
    folder.log().append("granted", occasion(admitted), details);
    Receipt receipt = Receipt.of(state, admitted.history);
    folder.receipts().keep(receipt);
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
    return Answer.current(state.serial(), dismissed).withGrant(grant, receipt.encode());
  }

  private Answer refuse(Admitted admitted, String reason) throws IOException {
    folder.log().append("refused", reason, details(admitted));
    record(admitted, List.of(), sighting -> sighting.refused(reason));
    return Answer.refused(admitted.state.serial(), reason);
  }

  /** Why no evidence could get this replica a bundle. */
  private Optional<String> obstacle(Admitted admitted) throws IOException {
    Optional<String> fork = Fork.of(folder, admitted.history).map(Fork::reason);
    return fork.or(() -> Protocol.mismatch(admitted.request.version(), Protocol.VERSION));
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

  private static boolean isDue(Holding held) {
    long interval = Math.min(RENEWAL.toSeconds(), (held.notAfter() - held.issued()) / 4);
    return Instant.now().getEpochSecond() > held.issued() + interval;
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
    long now = Instant.now().getEpochSecond();
    long seen = Math.abs(now - before.seen()) < SEEN_PRECISION.toSeconds() ? before.seen() : now;
    Sighting after = outcome.apply(before.reported(seen, admitted.request, dismissed));
    if (!after.equals(before)) {
      folder.sightings().put(name, after);
    }
  }
}
