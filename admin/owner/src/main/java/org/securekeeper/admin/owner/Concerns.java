package org.securekeeper.admin.owner;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.securekeeper.admin.owner.Sightings.Attested;
import org.securekeeper.admin.owner.Sightings.Sighting;
import org.securekeeper.server.provision.Holding;
import org.securekeeper.server.provision.Protocol;

/** Finds what needs a person. Each sentence names the trouble, and then what to do. */
final class Concerns {
  /** A standby notes the first service every ten seconds. */
  private static final Duration SILENCE = Duration.ofSeconds(60);

  private static final Duration COLLATERAL_NOTICE = Duration.ofDays(3);
  private static final Duration CERTIFICATE_NOTICE = Duration.ofDays(14);

  private final OwnerState state;
  private final Instant now;
  private final List<String> found = new ArrayList<>();

  private Concerns(OwnerState state, Instant now) {
    this.state = state;
    this.now = now;
  }

  static List<String> of(OwnerFolder folder, OwnerState state, Instant now) throws IOException {
    Concerns concerns = new Concerns(state, now);
    if (!ServiceLock.isHeld(folder)) {
      concerns.add("No attestation service runs on this folder. Start 'securekeeper attest'.");
    }
    if (Standby.is(folder) && Standby.heard(folder).plus(SILENCE).isBefore(now)) {
      concerns.add(
          "This standby has not heard from the first service since %s, and stops a certificate's lifetime after that. Start that service, or run 'securekeeper standby promote'.",
          Standby.heard(folder));
    }
    Fork.of(folder).ifPresent(it -> concerns.add("No replica gets a bundle: %s.", it.reason()));
    LedgerStatus.of(folder, state).concerns().forEach(it -> concerns.add("%s", it));
    LedgerDefault.concern(folder, state).ifPresent(it -> concerns.add("%s", it));
    if (state.keyset().rotating()) {
      concerns.add("A rotation is unfinished. Run 'securekeeper keys rotate'.");
    }
    for (Replacement key : Replacement.values()) {
      if (key.isBegun(state)) {
        concerns.add(
            "The old %s still counts. Run 'securekeeper keys replace %1$s --finish'.", key);
      }
    }
    boolean served = false;
    for (String name : state.roster().names()) {
      served |= concerns.checkReplica(name, folder.sightings().of(name));
      if (!state.policy().audit().isEmpty()) {
        new CollectedTrails(folder.path())
            .wholeUntil(name)
            .filter(now.minus(SILENCE)::isAfter)
            .ifPresent(
                it ->
                    concerns.add(
                        "The audit trail of %s has arrived only up to %s. Read its log.",
                        name, it));
      }
    }
    if (!served) {
      concerns.add("No replica reports a quorum that serves clients. Ask each one 'srvr'.");
    }
    concerns.checkClients();
    if (!Standby.is(folder)) {
      state.backups().flatMap(it -> it.concern(state, now)).ifPresent(it -> concerns.add("%s", it));
    }
    return List.copyOf(concerns.found);
  }

  /** Returns whether it serves. */
  private boolean checkReplica(String name, Sighting sighting) {
    if (sighting.holding().isAheadOf(now)) {
      add(
          "The bundle of %s was issued at %s, which is in the future, so clients may refuse it. Check this machine's clock. Once that is right, the service replaces the bundle.",
          name, time(sighting.holding().issued()));
    }
    if (!sighting.isFresh(now)) {
      add("%s does not report. Check that it and 'securekeeper attest' are running.", name);
      return false;
    }
    Holding held = sighting.holding();
    if (!sighting.problem().isEmpty()) {
      add("%s: %s.", name, sighting.problem());
    } else if (held.serial() < state.serial()) {
      add("%s lacks bundle %d. If that lasts, read its log.", name, state.serial());
    } else if (endsWithin(held.notAfter(), state.certificateLifetime().dividedBy(2))) {
      add("The certificate of %s ends at %s. Read its log.", name, time(held.notAfter()));
    } else if (!sighting.duty().serves()) {
      add("%s serves no client. Ask it 'srvr'.", name);
    }
    Attested attested = sighting.attested();
    Long end = attested == null ? null : attested.collateralEnds();
    if (end != null && endsWithin(end, COLLATERAL_NOTICE)) {
      add(
          "The collateral of %s ends at %s. Run 'securekeeper collateral fetch', or refresh the cache.",
          name, time(end));
    }
    // Another release does not say whether it serves.
    return sighting.duty().serves() || sighting.version() != Protocol.VERSION;
  }

  private void checkClients() {
    Map<String, Long> ends = new TreeMap<>();
    state.clients().certificates().stream()
        .filter(each -> !each.revoked())
        .forEach(each -> ends.merge(each.name(), each.notAfter(), Math::max));
    ends.forEach(
        (name, end) ->
            checkEnd(
                "client " + name,
                end,
                "Renew it with 'securekeeper client issue', or retire it with 'client revoke'"));
    state
        .clients()
        .outside()
        .byName()
        .forEach(
            (name, family) ->
                family.forEach(
                    ca ->
                        checkEnd(
                            "a CA of " + name,
                            ca.getNotAfter().toInstant().getEpochSecond(),
                            "Add its successor with 'securekeeper trust add-ca', or remove it")));
  }

  private void checkEnd(String whose, long end, String remedy) {
    if (endsWithin(end, CERTIFICATE_NOTICE)) {
      String ends = endsWithin(end, Duration.ZERO) ? "ended" : "ends";
      add("The certificate of %s %s at %s. %s.", whose, ends, time(end), remedy);
    }
  }

  private boolean endsWithin(long end, Duration notice) {
    return end < now.plus(notice).getEpochSecond();
  }

  private static Instant time(long seconds) {
    return Instant.ofEpochSecond(seconds);
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private void add(String format, Object... values) {
    found.add(String.format(Locale.ROOT, format, values));
  }
}
