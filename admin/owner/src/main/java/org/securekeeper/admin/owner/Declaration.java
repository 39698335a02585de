package org.securekeeper.admin.owner;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.policy.ClusterFile;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.admin.policy.PolicyChange;
import org.securekeeper.evidence.TrustPolicy;
import org.securekeeper.server.provision.Endpoint;

/** Makes replicas, trust, clients and policy match one file. docs/apply.md describes it. */
public final class Declaration {
  /** Well before {@code status} warns, so that the new folder has time to reach its client. */
  private static final Duration RENEWAL = ClientFolder.LIFETIME.dividedBy(3);

  private final ClusterFile file;
  private final UnaryOperator<String> measure;
  private final boolean openToAll;
  private final List<Endpoint> services;
  private final Optional<Map<String, List<String>>> replicas;
  private final Optional<List<String>> clients;

  /**
   * @param measure gives this release's measurement for a backend's name
   * @param openToAll whether the policy may give every trusted client the whole tree
   */
  public Declaration(Path path, UnaryOperator<String> measure, boolean openToAll) {
    this.file = new ClusterFile(path);
    this.measure = measure;
    this.openToAll = openToAll;
    services = file.list("services", Endpoint::parse).orElse(List.of());
    replicas = file.table("replicas", Roster::canonicalHost);
    clients = file.list("clients", Declaration::clientName);
  }

  /** What would change, a line each. It refuses all that {@link #apply} would. */
  public List<String> plan(OwnerFolder folder) throws IOException {
    OwnerState state = folder.read();
    Step step = new Step(state, new ArrayList<>());
    for (String name : missingClients(state)) {
      step.lines()
          .add(
              (state.clients().worksAt(name, Instant.now()) ? "~ renew" : "+") + " client " + name);
      state.clients().issue(name, Authority.newKeyPair().getPublic(), Instant.now());
    }
    if (change(step)) {
      step.lines().add("Rights are taken away, so a new key epoch begins.");
    }
    return step.lines();
  }

  /**
   * May be repeated after a failure. It waits for no replica that has never reported.
   *
   * @param out gets a folder for each new client, and an enrolment for each new replica
   */
  public void apply(OwnerFolder folder, Rollout rollout, Path out, Consumer<String> progress)
      throws IOException, InterruptedException {
    plan(folder);
    for (var replica : replicas.orElse(Map.of()).entrySet()) {
      Path enrolment = out.resolve(replica.getKey() + ".enrolment");
      boolean isNew = folder.read().roster().find(replica.getKey()).isEmpty();
      if (isNew
          || (Files.notExists(enrolment) && folder.sightings().of(replica.getKey()).seen() == 0)) {
        Enrolments.addWithStandbys(
            folder, replica.getKey(), replica.getValue(), services, enrolment);
        progress.accept("Copy " + enrolment + " to its host in secret.");
      }
    }
    for (String name : missingClients(folder.read())) {
      new Issuer(folder, ClientFolder.LIFETIME, true)
          .issue(name, out.resolve(name + ".client"), "");
      progress.accept("Give " + out.resolve(name + ".client") + " to its client in secret.");
    }
    List<String> before = folder.read().roster().names();
    try {
      rollout
          .withoutNewcomers()
          .apply("apply", state -> change(new Step(state, new ArrayList<>())));
    } finally {
      for (String gone : difference(before, folder.read().roster().names())) {
        folder.sightings().forget(gone);
      }
    }
  }

  private record Step(OwnerState state, List<String> lines) {
    /** Notes the difference, and returns whether anything goes. */
    boolean compare(String kind, Collection<String> before, Collection<String> after) {
      difference(after, before).forEach(each -> lines.add("+ " + kind + " " + each));
      difference(before, after).forEach(each -> lines.add("- " + kind + " " + each));
      return !difference(before, after).isEmpty();
    }
  }

  /** Returns whether a right is taken away. */
  private boolean change(Step step) {
    return List.of(replicas(step), trust(step), cas(step), clients(step), policy(step))
        .contains(true);
  }

  private boolean replicas(Step step) {
    if (replicas.isEmpty()) {
      return false;
    }
    Roster roster = step.state().roster();
    List<String> before = describe(roster);
    Set<String> gone = difference(roster.names(), replicas.get().keySet());
    gone.forEach(roster::remove);
    replicas.get().forEach(roster::add);
    step.compare("replica", before, describe(roster));
    return !gone.isEmpty();
  }

  private boolean trust(Step step) {
    TrustPolicy old = step.state().trust();
    Optional<List<String>> builds = file.list("builds", measure);
    Optional<List<String>> listed = file.list("measurements", TrustPolicy::measurement);
    Collection<String> measurements =
        builds.isEmpty() && listed.isEmpty()
            ? old.measurements()
            : Stream.concat(builds.stream(), listed.stream()).flatMap(List::stream).toList();
    TrustPolicy now =
        old.withMeasurements(measurements)
            .withPlatforms(listOr("platforms", TrustPolicy::platform, old.platforms()))
            .withTcbStatuses(listOr("tcb-statuses", TrustPolicy::tcbStatus, old.tcbStatuses()))
            .withAdvisories(listOr("advisories", TrustPolicy::advisory, old.advisories()));
    step.state().setTrust(now);
    step.lines()
        .addAll(
            Trust.risks(
                new Trust.Entries(
                    List.of(),
                    List.of(),
                    List.copyOf(difference(now.tcbStatuses(), old.tcbStatuses())),
                    List.copyOf(difference(now.advisories(), old.advisories())),
                    List.of())));
    List<String> source = step.state().collateral().stream().toList();
    file.value("collateral", this::collateral).ifPresent(step.state()::setCollateral);
    step.compare("collateral", source, step.state().collateral().stream().toList());
    return List.of(
            step.compare("measurement", old.measurements(), now.measurements()),
            step.compare("platform", old.platforms(), now.platforms()),
            step.compare("TCB status", old.tcbStatuses(), now.tcbStatuses()),
            step.compare("advisory", old.advisories(), now.advisories()))
        .contains(true);
  }

  private boolean cas(Step step) {
    Optional<Map<String, List<List<X509Certificate>>>> declared = file.table("cas", this::cas);
    if (declared.isEmpty()) {
      return false;
    }
    OutsideCas outside = step.state().clients().outside();
    List<String> before = describe(outside);
    outside.byName().keySet().forEach(outside::distrust);
    declared.get().forEach((name, files) -> files.forEach(cas -> outside.trust(name, cas)));
    return step.compare("CA", before, describe(outside));
  }

  private boolean clients(Step step) {
    boolean revoked = false;
    Clients issued = step.state().clients();
    for (String name : difference(issued.names(), clients.orElse(issued.names()))) {
      if (issued.revoke(name)) {
        step.lines().add("- client " + name);
        revoked = true;
      }
    }
    return revoked;
  }

  private boolean policy(Step step) {
    OwnerState state = step.state();
    Policy after = file.policy(state.clients()).orElse(state.policy());
    PolicyChange change = new PolicyChange(state.policy(), after);
    if (change.liftsRestriction() && !openToAll) {
      throw new CommandException(
          "The policy has no clients section, so every trusted client would get the whole tree."
              + " Add the section, or pass --open-to-all if you mean that.");
    }
    step.lines().addAll(change.lines());
    state.setPolicy(after);
    return change.takesRightsAway();
  }

  /** Those with no certificate that works for long enough, as after a revocation. */
  private List<String> missingClients(OwnerState state) {
    Instant needed = Instant.now().plus(RENEWAL);
    return clients.orElse(List.of()).stream()
        .distinct()
        .filter(name -> !state.clients().worksAt(name, needed))
        .toList();
  }

  private Collection<String> listOr(String key, UnaryOperator<String> reader, Set<String> old) {
    return file.list(key, reader).orElse(List.copyOf(old));
  }

  private String collateral(String given) {
    return Trust.collateral(given.contains("://") ? given : file.resolve(given).toString());
  }

  private List<X509Certificate> cas(String name) {
    try {
      return Trust.readCas(file.resolve(name));
    } catch (IOException e) {
      throw new CommandException(String.valueOf(e.getMessage()), e);
    }
  }

  private static String clientName(String name) {
    Clients.requireName(name);
    if (name.contains("/")) {
      throw new CommandException("A client's name here is also its folder's, so it has no '/'.");
    }
    return name;
  }

  private static List<String> describe(Roster roster) {
    return roster.names().stream().map(name -> name + " " + roster.hosts(name)).toList();
  }

  private static List<String> describe(OutsideCas outside) {
    List<String> lines = new ArrayList<>();
    outside
        .byName()
        .forEach(
            (name, cas) -> cas.forEach(ca -> lines.add(name + " " + Certificates.fingerprint(ca))));
    return lines;
  }

  private static Set<String> difference(Collection<String> all, Collection<String> less) {
    Set<String> rest = new TreeSet<>(all);
    less.forEach(rest::remove);
    return rest;
  }
}
