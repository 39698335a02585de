package org.securekeeper.admin.owner;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.admin.policy.PolicyChange;
import org.securekeeper.base.TimeSpans;
import org.securekeeper.evidence.TcbList;
import org.securekeeper.evidence.TrustPolicy;

/**
 * What differs between two states of the owner's. This alone decides whether the keys rotate: a
 * host can keep an old bundle, so whatever takes a right away must come with a key that it lacks.
 */
final class Change {
  private final OwnerState before;
  private final OwnerState after;
  private final List<String> lines = new ArrayList<>();
  private boolean takesRightsAway;

  Change(OwnerState before, OwnerState after) {
    this.before = before;
    this.after = after;
    requireLedgerUnderCover();
    allowed("replica", state -> state.roster().names());
    setting(
        "hosts of",
        state ->
            state.roster().names().stream()
                .map(it -> it + " " + state.roster().hosts(it))
                .toList());
    allowed("measurement", state -> state.trust().measurements());
    allowed("platform", state -> state.trust().platforms());
    allowed("TCB status", state -> state.trust().tcbStatuses());
    allowed("advisory", state -> state.trust().advisories());
    allowed("auth scheme", OwnerState::authSchemes);
    setting("collateral", state -> state.collateral().stream().toList());
    setting("floor", state -> List.of(state.trust().minTcbEvaluation()));
    setting("TCB list", state -> List.of(state.trust().tcbList().label()));
    // Either can shut out a machine that has passed until now.
    takesRightsAway |=
        after.trust().minTcbEvaluation() > before.trust().minTcbEvaluation()
            || (after.trust().tcbList() == TcbList.EARLY
                && before.trust().tcbList() != TcbList.EARLY);
    setting(
        "certificate lifetime", state -> List.of(TimeSpans.describe(state.certificateLifetime())));
    setting("oldest TLS", state -> List.of(state.requiresTls13() ? "1.3" : "1.2"));
    setting("ledger", state -> List.of(state.ledger().mode().name().toLowerCase(Locale.ROOT)));
    setting("backups", state -> state.backups().stream().toList());
    setting("after-crash", state -> state.afterCrash().stream().toList());
    allowed(
        "client CA",
        state -> state.clients().ownCas().stream().map(Certificates::fingerprint).toList());
    allowed("CA", state -> state.clients().outside().describe());
    allowed("client", state -> state.clients().describeUnrevoked());
    revocations();
    policy();
    Trust.risks(
            less(after.trust().tcbStatuses(), before.trust().tcbStatuses()),
            less(after.trust().advisories(), before.trust().advisories()))
        .forEach(risk -> lines.add(Trust.WARNING + risk));
    if (less(after.trust().measurements(), before.trust().measurements()).stream()
        .anyMatch(TrustPolicy::isOfNitro)) {
      lines.add(
          Trust.WARNING
              + "This is a Nitro image, so you trust AWS with the keys: it can read an enclave, and signs the evidence.");
    }
    if (takesRightsAway) {
      lines.add("Rights are taken away, so a new key epoch begins.");
    }
  }

  /** For a person. Empty if nothing differs that a person would ask for. */
  List<String> lines() {
    return List.copyOf(lines);
  }

  boolean takesRightsAway() {
    return takesRightsAway;
  }

  /** An earlier release allowed this, so a cluster that has it can still make other changes. */
  private void requireLedgerUnderCover() {
    boolean asItWas =
        LedgerDefault.isMissedByCover(before)
            && before.policy().cover().equals(after.policy().cover())
            && before.hasChosenLedger() == after.hasChosenLedger();
    if (LedgerDefault.isMissedByCover(after) && !asItWas) {
      throw new CommandException(
          "Nothing was changed: cover needs the ledger, without which a host can list names of its"
              + " own choosing and so split the groups. Keep the ledger on, or remove 'cover' from"
              + " the policy.");
    }
  }

  private void allowed(String kind, Function<OwnerState, Collection<?>> values) {
    takesRightsAway |= setting(kind, values);
  }

  /** Returns whether a value has gone. */
  private boolean setting(String kind, Function<OwnerState, Collection<?>> values) {
    Set<?> gone = less(values.apply(before), values.apply(after));
    gone.forEach(value -> lines.add("- " + kind + " " + value));
    less(values.apply(after), values.apply(before))
        .forEach(value -> lines.add("+ " + kind + " " + value));
    return !gone.isEmpty();
  }

  private void revocations() {
    Map<String, OutsideCas.Family> old = before.clients().outside().families();
    after
        .clients()
        .outside()
        .families()
        .forEach(
            (name, family) -> {
              OutsideCas.Family was = old.get(name);
              int added =
                  less(family.revocations(), was == null ? List.of() : was.revocations()).size();
              if (added > 0) {
                lines.add("+ revocations of " + name + ": " + added);
                takesRightsAway = true;
              }
            });
  }

  private void policy() {
    // A new client CA takes over the old one's clients, with their rights.
    Policy old =
        before
            .policy()
            .movedTo(
                Certificates.fingerprint(before.clients().ca()),
                Certificates.fingerprint(after.clients().ca()),
                false);
    if (!old.equals(after.policy())) {
      PolicyChange change = new PolicyChange(old, after.policy());
      lines.addAll(change.report(after.clients()));
      takesRightsAway |= change.takesRightsAway();
    }
  }

  static <T> Set<T> less(Collection<T> all, Collection<?> others) {
    Set<T> rest = new LinkedHashSet<>(all);
    others.forEach(rest::remove);
    return rest;
  }
}
