package org.securekeeper.admin.owner;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.owner.Sightings.Attested;
import org.securekeeper.admin.owner.Sightings.Sighting;
import org.securekeeper.evidence.TcbList;
import org.securekeeper.server.provision.Holding;
import org.securekeeper.server.provision.Protocol;

/**
 * What {@code status} shows. Scripts read these names in its JSON. Later releases add components,
 * so read these records and do not construct them.
 *
 * @param unsafe a sentence for each choice that a new cluster would not make
 * @param concerns a sentence for each thing that needs a person
 */
public record ClusterStatus(
    String cluster,
    String ownerKey,
    boolean hardwareOnly,
    long serial,
    int writeEpoch,
    List<Integer> epochs,
    boolean rotating,
    boolean accessPolicy,
    boolean requiresTls13,
    CollateralStatus collateral,
    LedgerStatus ledger,
    boolean serviceRuns,
    boolean standby,
    List<Replica> replicas,
    List<String> unsafe,
    List<String> concerns) {

  public ClusterStatus {}

  /**
   * What is not known is null.
   *
   * @param mode such as {@code leader} or {@code follower}, or {@code idle} if it serves no client
   */
  public record Replica(
      String name,
      List<String> hosts,
      @Nullable String mode,
      @Nullable String backend,
      @Nullable String measurement,
      @Nullable String tcbStatus,
      @Nullable Long tcbEvaluation,
      @Nullable Long serial,
      @Nullable Integer writeEpoch,
      List<Integer> epochs,
      @Nullable Long certificateSecondsLeft,
      @Nullable Long secondsSinceSeen,
      @Nullable String problem) {
    public Replica {}
  }

  public static ClusterStatus of(OwnerFolder folder) throws IOException {
    OwnerState state = folder.read();
    boolean serviceRuns = ServiceLock.isHeld(folder);
    List<Replica> replicas = new ArrayList<>();
    for (String name : state.roster().names()) {
      replicas.add(replica(state.roster().get(name), folder.sightings().of(name), serviceRuns));
    }
    return new ClusterStatus(
        state.keyset().clusterId(),
        HexFormat.of().formatHex(state.ownerKey().publicKey()),
        state.hardware(),
        state.serial(),
        state.keyset().writeEpoch(),
        state.keyset().epochs(),
        state.keyset().rotating(),
        state.policy().restricted(),
        state.requiresTls13(),
        new CollateralStatus(
            state.collateral().orElse(null),
            state.trust().tcbList().label(),
            state.trust().minTcbEvaluation(),
            replicas.stream()
                .map(Replica::tcbEvaluation)
                .filter(Objects::nonNull)
                .min(Long::compare)
                .orElse(null)),
        LedgerStatus.of(folder, state),
        serviceRuns,
        Standby.is(folder),
        replicas,
        unsafe(folder, state),
        Concerns.of(folder, state, Instant.now()));
  }

  private static List<String> unsafe(OwnerFolder folder, OwnerState state) {
    List<String> found = new ArrayList<>();
    if (!state.policy().restricted()) {
      found.add("Every trusted client has the whole tree. Run 'securekeeper policy apply'.");
    }
    if (!folder.hasPassphrase()) {
      found.add("The folder has no passphrase. Run 'securekeeper keys passphrase'.");
    }
    if (state.hardware() && state.trust().tcbList() != TcbList.EARLY) {
      found.add(
          "The standard TCB list is up to a year behind. Run 'securekeeper trust set --tcb-list early'.");
    }
    if (state.hardware() && state.trust().minTcbEvaluation() < Floor.SHIPPED) {
      found.add(
          "Old patch levels can pass as current. Run 'securekeeper trust set --min-tcb-evaluation "
              + Floor.SHIPPED
              + "'.");
    }
    return found;
  }

  private static Replica replica(Roster.Replica enrolled, Sighting sighting, boolean serviceRuns) {
    long now = Instant.now().getEpochSecond();
    Attested attested = sighting.attested();
    Holding held = sighting.holding();
    boolean holds = held.serial() > 0;
    boolean informed =
        serviceRuns && sighting.isFresh(Instant.now()) && sighting.version() == Protocol.VERSION;
    return new Replica(
        enrolled.name(),
        enrolled.hosts(),
        informed ? (sighting.duty().serves() ? sighting.duty().mode() : "idle") : null,
        attested == null ? null : attested.backend(),
        attested == null ? null : attested.measurement(),
        attested == null ? null : attested.tcbStatus(),
        attested == null ? null : attested.tcbEvaluation(),
        holds ? held.serial() : null,
        holds ? held.writeEpoch() : null,
        held.epochs(),
        holds ? Math.max(0, held.notAfter() - now) : null,
        sighting.seen() > 0 ? Math.max(0, now - sighting.seen()) : null,
        sighting.problem().isEmpty() ? null : sighting.problem());
  }
}
