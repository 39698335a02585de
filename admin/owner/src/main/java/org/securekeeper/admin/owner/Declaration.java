package org.securekeeper.admin.owner;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.policy.ClusterFile;
import org.securekeeper.admin.policy.Server;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.base.TimeSpans;
import org.securekeeper.evidence.Pem;
import org.securekeeper.evidence.TcbList;
import org.securekeeper.evidence.TrustPolicy;
import org.securekeeper.server.provision.Endpoint;

/** Makes the owner's state match one file. docs/setup.md describes it. */
public final class Declaration {
  private record Issued(String name, PrivateKey key, X509Certificate certificate) {}

  private interface FileReader<T> {
    T read(Path file) throws IOException;
  }

  private final ClusterFile file;
  private final UnaryOperator<String> measure;
  private final boolean openToAll;
  private final List<Endpoint> services;
  private final Optional<Map<String, Server>> replicas;

  /**
   * @param measure gives this release's measurement for a backend's name
   * @param openToAll whether the policy may give every trusted client the whole tree
   */
  public Declaration(Path path, UnaryOperator<String> measure, boolean openToAll) {
    this.file = new ClusterFile(path);
    this.measure = measure;
    this.openToAll = openToAll;
    services = file.list("services", Endpoint::parse).orElse(List.of());
    replicas = file.replicas(Roster::canonicalHost);
  }

  /** A commented file for a new cluster's owner to start from. */
  public static String template(boolean hardware) throws IOException {
    return IOUtils.resourceToString("/org/securekeeper/admin/owner/cluster.yaml", UTF_8)
        .replace("BACKEND", hardware ? "sgx" : "software");
  }

  /** What would change, a line each. It refuses all that {@link #apply} would. */
  public List<String> plan(OwnerFolder folder) throws IOException {
    return folder.preview(this::edit);
  }

  /**
   * Saves the whole file as one change. It may be repeated after a failure, and waits for no
   * replica that has never reported.
   *
   * @param out gets a folder for each new client, and an enrolment or a host folder for each
   *     replica
   */
  public void apply(OwnerFolder folder, Rollout rollout, Path out, Consumer<String> progress)
      throws IOException, InterruptedException {
    OwnerState before = folder.read();
    Map<String, Server> servers = replicas.orElse(Map.of());
    Map<String, Path> enrolments = new TreeMap<>();
    List<Issued> issued = new ArrayList<>();
    OwnerState state =
        rollout.save(
            "apply",
            next -> {
              issued.addAll(edit(next));
              for (var replica : servers.entrySet()) {
                String name = replica.getKey();
                boolean hasFolder = replica.getValue().hasFolder();
                Path enrolment = out.resolve(name + (hasFolder ? ".host/enrolment" : ".enrolment"));
                boolean needed = hasFolder || folder.sightings().of(name).seen() == 0;
                if (before.roster().find(name).isEmpty()
                    || (needed && Files.notExists(enrolment))) {
                  Enrolments.prepare(next, name, enrolment);
                  enrolments.put(name, enrolment);
                }
              }
              for (Issued each : issued) {
                PrivateFiles.createFolder(out.resolve(each.name() + ".client"));
              }
            });
    for (var replica : servers.entrySet()) {
      Path toCopy = enrolments.get(replica.getKey());
      if (toCopy != null) {
        Enrolments.write(folder, replica.getKey(), services, toCopy);
      }
      if (replica.getValue().hasFolder()) {
        Path files = out.resolve(replica.getKey() + ".host");
        boolean changed = HostFolder.write(files, replica.getValue(), servers.values(), state);
        toCopy = changed || toCopy != null ? files : null;
      }
      if (toCopy != null) {
        progress.accept("Copy " + toCopy + " to its host in secret.");
      }
    }
    for (Issued each : issued) {
      Path files = out.resolve(each.name() + ".client");
      ClientFolder.write(files, state, each.certificate(), each.key(), "");
      progress.accept("Give " + files + " to its client in secret.");
    }
    rollout.withoutNewcomers().finish();
  }

  private List<Issued> edit(OwnerState state) {
    replicas.ifPresent(
        wanted -> {
          Change.less(state.roster().names(), wanted.keySet()).forEach(state.roster()::remove);
          wanted.forEach((name, server) -> state.roster().add(name, server.hosts()));
          if (state.quorum().isEmpty() && wanted.values().stream().anyMatch(Server::hasFolder)) {
            state.setQuorum(Authority.create("SecureKeeper quorum"));
          }
        });
    trust(state);
    cas(state.clients().outside());
    file.value("certificate-lifetime", TimeSpans::parse).ifPresent(state::setCertificateLifetime);
    file.value("min-tls", Trust::isTls13).ifPresent(state::setRequiresTls13);
    backups(state);
    file.value("after-crash", AfterCrash::parse).ifPresent(state::setAfterCrash);
    file.value("ledger", Declaration::isOn)
        .ifPresent(
            on -> {
              if (on) {
                state.enableLedger();
              } else {
                state.disableLedger();
              }
            });
    List<Issued> issued = clients(state.clients());
    file.policy(state.clients()).ifPresent(policy -> state.setPolicy(policy, openToAll));
    for (Issued each : issued) {
      if (!state.policy().givesAnyRightTo(state.clients().principal(each.name()))) {
        throw new CommandException(
            "\"" + each.name() + "\" would have no right. Give it read or write under 'policy'.");
      }
    }
    return issued;
  }

  private void backups(OwnerState state) {
    file.value("backups", Declaration::requireOff).ifPresent(off -> state.setBackups(null));
    file.value("every", it -> BackupPlan.interval(TimeSpans.parse(it)))
        .ifPresent(
            every -> {
              int keep = file.value("keep", it -> BackupPlan.count(number(it))).orElseThrow();
              Path folder = file.value("folder", file::resolve).orElseThrow();
              state.setBackups(new BackupPlan(every, keep, folder.toAbsolutePath().normalize()));
            });
  }

  private static String requireOff(String word) {
    if (!word.matches("(?i)off|false")) {
      throw new CommandException("expected off, or the keys every, keep and folder");
    }
    return word;
  }

  private void trust(OwnerState state) {
    TrustPolicy old = state.trust();
    Optional<List<String>> builds = file.list("builds", measure);
    Optional<List<String>> listed = file.list("measurements", TrustPolicy::measurement);
    Collection<String> measurements =
        builds.isEmpty() && listed.isEmpty()
            ? old.measurements()
            : Stream.concat(builds.stream(), listed.stream()).flatMap(List::stream).toList();
    // The floor rises by itself, and a file that is applied again must not undo that.
    int floor = file.value("min-tcb-evaluation", Declaration::number).orElse(0);
    state.setTrust(
        old.withMeasurements(measurements)
            .withPlatforms(listOr("platforms", TrustPolicy::platform, old.platforms()))
            .withTcbStatuses(listOr("tcb-statuses", TrustPolicy::tcbStatus, old.tcbStatuses()))
            .withAdvisories(listOr("advisories", TrustPolicy::advisory, old.advisories()))
            .withTcbList(file.value("tcb-list", TcbList::parse).orElse(old.tcbList()))
            .withMinTcbEvaluation(Math.max(floor, old.minTcbEvaluation())));
    state.setAuthSchemes(listOr("auth-schemes", Trust::scheme, state.authSchemes()));
    file.value(
            "collateral",
            it -> Trust.collateral(it.contains("://") ? it : file.resolve(it).toString()))
        .ifPresent(state::setCollateral);
  }

  private void cas(OutsideCas outside) {
    file.table("cas", reading(Trust::readCas))
        .ifPresent(
            wanted -> {
              outside.byName().keySet().forEach(outside::distrust);
              wanted.forEach((name, files) -> files.forEach(cas -> outside.trust(name, cas)));
            });
    file.table("revocation-lists", reading(Pem::revocationLists))
        .orElse(Map.of())
        .forEach((name, files) -> files.forEach(lists -> outside.revokeListed(name, lists)));
  }

  private List<Issued> clients(Clients clients) {
    Optional<List<String>> wanted = file.list("clients", Declaration::clientName);
    Duration lifetime =
        file.value("client-lifetime", it -> Issuer.lifetime(TimeSpans.parse(it)))
            .orElse(ClientFolder.LIFETIME);
    wanted.ifPresent(names -> Change.less(clients.names(), names).forEach(clients::revoke));
    List<Issued> issued = new ArrayList<>();
    for (String name : wanted.orElse(List.of())) {
      // Well before the end, so that the new folder has time to reach its client.
      if (!clients.worksAt(name, Instant.now().plus(lifetime.dividedBy(3)))) {
        KeyPair pair = Authority.newKeyPair();
        Instant end = Instant.now().plus(lifetime);
        issued.add(new Issued(name, pair.getPrivate(), clients.issue(name, pair.getPublic(), end)));
      }
    }
    return issued;
  }

  private Set<String> listOr(String key, UnaryOperator<String> reader, Set<String> old) {
    return file.list(key, reader).map(Set::copyOf).orElse(old);
  }

  private <T> Function<String, T> reading(FileReader<T> reader) {
    return name -> {
      try {
        return reader.read(file.resolve(name));
      } catch (IOException e) {
        throw new CommandException(String.valueOf(e.getMessage()), e);
      }
    };
  }

  private static boolean isOn(String word) {
    if (!word.matches("(?i)on|off|true|false")) {
      throw new CommandException("expected on or off");
    }
    return word.matches("(?i)on|true");
  }

  private static int number(String digits) {
    if (!digits.matches("[0-9]{1,9}")) {
      throw new CommandException("expected a whole number, such as 19");
    }
    return Integer.parseInt(digits);
  }

  private static String clientName(String name) {
    Clients.requireName(name);
    if (name.contains("/")) {
      throw new CommandException("A client's name here is also its folder's, so it has no '/'.");
    }
    return name;
  }
}
