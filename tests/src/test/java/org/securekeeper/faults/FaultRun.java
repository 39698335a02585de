package org.securekeeper.faults;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.awaitility.core.ConditionFactory;
import org.securekeeper.admin.dev.ClusterOptions;
import org.securekeeper.admin.dev.LocalCluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.admin.owner.AfterCrash;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.Mntr;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.faults.MortalEnclaves.Role;

/**
 * Injects faults into three replicas under a {@link Workload}, one at a time. Each fault lasts
 * until it has had its effect, so none passes unnoticed. The seed fixes their order, victims and
 * lengths.
 */
final class FaultRun {
  enum Fault {
    KILL_LEADER,
    KILL_FOLLOWER,
    PAUSE_LEADER,
    PAUSE_FOLLOWER,
    CUT_OFF_LEADER,
    CUT_OFF_FOLLOWER,
    DESTROY_ENTRY_ENCLAVES,
    DESTROY_COUNTER_ENCLAVE,
    RESTART_WITHOUT_ATTESTATION_SERVICE,
    KILL_TWO,
    KILL_ALL
  }

  private static final String DEATHS = "securekeeper_enclave_deaths";

  private final LocalCluster cluster;
  private final PeerNetwork network;
  private final AfterCrash afterCrash;
  private final Random random;

  private FaultRun(LocalCluster cluster, PeerNetwork network, AfterCrash afterCrash, long seed) {
    this.cluster = cluster;
    this.network = network;
    this.afterCrash = afterCrash;
    this.random = new Random(seed);
  }

  /**
   * Returns a summary, or fails. Every kind of fault comes once before any comes again, and none
   * starts after the time limit.
   */
  static String run(Set<Fault> kinds, AfterCrash afterCrash, int count, long seed, Duration limit)
      throws Exception {
    Instant end = Instant.now().plus(limit);
    int injected = 0;
    try (PeerNetwork network = new PeerNetwork();
        LocalCluster cluster = LocalCluster.start(options(network).afterCrash(afterCrash))) {
      FaultRun run = new FaultRun(cluster, network, afterCrash, seed);
      Workload workload = new Workload(cluster, count + 1, seed);
      try (workload) {
        List<Fault> deck = new ArrayList<>(kinds);
        for (; injected < count && Instant.now().isBefore(end); injected++) {
          if (injected % deck.size() == 0) {
            Collections.shuffle(deck, run.random);
          }
          workload.awaitProgress();
          Fault fault = deck.get(injected % deck.size());
          System.out.printf(
              "%tT fault %d of %d: %s%n", System.currentTimeMillis(), injected + 1, count, fault);
          run.inject(fault);
          cluster.startAll();
        }
        workload.awaitProgress();
      }
      Verdict.check(cluster, workload);
      return "%d faults under %s with seed %d: %d reads, versioned writes %s, %d sequential creates"
          .formatted(
              injected,
              afterCrash,
              seed,
              workload.reads.size(),
              workload.writes.stream()
                  .collect(
                      Collectors.groupingBy(
                          History.Operation::result, TreeMap::new, Collectors.counting())),
              workload.creates.size());
    }
  }

  /** Short ticks, so that peers give a silent replica up after one second. */
  private static ClusterOptions options(PeerNetwork network) {
    return TestClusters.options("faults")
        .replicas(3)
        .mainClass(MortalEnclaves.class)
        .editConfig(network::reroute)
        .set("tickTime", "200")
        .set("initLimit", "25")
        .set("maxSessionTimeout", "30000")
        .set("snapCount", "2000");
  }

  private void inject(Fault fault) throws Exception {
    Replica leader = patiently().until(cluster::leader, Optional::isPresent).orElseThrow();
    Replica follower = cluster.replica((leader.id() + random.nextInt(2)) % 3 + 1);
    Replica any = cluster.replica(1 + random.nextInt(3));
    switch (fault) {
      case KILL_LEADER -> kill(leader);
      case KILL_FOLLOWER -> kill(follower);
      case PAUSE_LEADER -> pause(leader);
      case PAUSE_FOLLOWER -> pause(follower);
      case CUT_OFF_LEADER -> cutOff(leader);
      case CUT_OFF_FOLLOWER -> cutOff(follower);
      case DESTROY_ENTRY_ENCLAVES -> destroy(any, Role.ENTRY);
      case DESTROY_COUNTER_ENCLAVE -> destroy(leader, Role.COUNTER);
      case RESTART_WITHOUT_ATTESTATION_SERVICE -> restartWithoutService(any);
      case KILL_TWO ->
          crash(cluster.replicas().stream().filter(it -> it.id() != any.id()).toList());
      case KILL_ALL -> crash(cluster.replicas());
    }
  }

  private void kill(Replica victim) throws Exception {
    victim.kill();
    awaitLifeWithout(victim);
  }

  private void pause(Replica victim) throws Exception {
    victim.pause();
    try {
      awaitLifeWithout(victim);
    } finally {
      victim.resume();
    }
  }

  private void cutOff(Replica victim) throws Exception {
    network.cutOff(victim.id());
    try {
      awaitLifeWithout(victim);
    } finally {
      network.heal();
    }
  }

  /** Repeats the order, since a replica has a counter enclave only once it has needed one. */
  private void destroy(Replica victim, Role role) throws Exception {
    long before = patiently().until(() -> Mntr.read(victim, DEATHS), deaths -> true);
    patiently()
        .until(
            () -> {
              MortalEnclaves.destroy(victim, role);
              Thread.sleep(100);
              return Mntr.read(victim, DEATHS) > before;
            });
  }

  private void restartWithoutService(Replica victim) throws Exception {
    cluster.stopAttestationService();
    victim.killJvm(); // A new guest would need the service for its keys.
    victim.start();
    if (afterCrash != AfterCrash.WITNESS) {
      victim.awaitServing();
    }
    cluster.startAttestationService();
  }

  /** Half of the time the service goes too, as in a power cut. Only {@code ask} gets a person. */
  private void crash(List<Replica> victims) throws Exception {
    victims.forEach(Replica::kill);
    if (random.nextBoolean()) {
      cluster.stopAttestationService();
      cluster.startAttestationService();
    }
    for (Replica victim : victims) {
      victim.start();
    }
    if (afterCrash == AfterCrash.ASK) {
      patiently().until(() -> victims.get(0).ask("srvr").contains("securekeeper ledger recover"));
      Cli.run("ledger", "recover", "--owner", cluster.ownerDir(), "--yes").succeeded();
    }
  }

  /** Waits until the other two have given the victim up, and lets them work alone for a while. */
  private void awaitLifeWithout(Replica victim) throws Exception {
    List<Replica> others = cluster.replicas().stream().filter(r -> r.id() != victim.id()).toList();
    patiently()
        .until(
            () ->
                others.stream().allMatch(Replica::serves)
                    && others.stream().anyMatch(FaultRun::leadsOnlyOne));
    Thread.sleep(random.nextInt(600));
  }

  private static boolean leadsOnlyOne(Replica replica) {
    try {
      return replica.mode().equals(Optional.of("leader"))
          && Mntr.read(replica, "synced_followers") == 1;
    } catch (IOException duringAnElection) {
      return false;
    }
  }

  private static ConditionFactory patiently() {
    return await()
        .atMost(Duration.ofMinutes(2))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(100))
        .ignoreExceptionsInstanceOf(IOException.class);
  }
}
