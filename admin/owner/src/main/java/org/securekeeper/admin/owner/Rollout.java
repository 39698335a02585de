package org.securekeeper.admin.owner;

import java.io.IOException;
import java.nio.file.Path;
import java.security.cert.X509CRL;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.LedgerSetting.Mode;
import org.securekeeper.admin.policy.PolicyFile;
import org.securekeeper.admin.policy.Subject;
import org.securekeeper.evidence.Pem;
import org.securekeeper.server.provision.LedgerReport.State;

/**
 * Makes a change, and waits until the replicas have it, through both stages of any rotation. A call
 * that times out has saved its change, and may be repeated.
 */
public final class Rollout {
  private static final Duration POLL = Duration.ofMillis(50);
  private static final Duration MOMENT = Duration.ofSeconds(10);
  private static final Duration PATIENCE = Duration.ofSeconds(3);

  private enum Until {
    ALL_HAVE_IT,
    ALL_SERVE,
    /** A ledger serves only beside a majority of the seats, and the others may be dead. */
    ONE_SERVES
  }

  private final OwnerFolder folder;
  private final Duration timeout;
  private final List<String> skipped;
  private final Consumer<String> progress;
  private boolean skipsNewcomers;

  /**
   * @param timeout how long each stage waits for the replicas
   * @param skipped replicas that no stage waits for; they catch up when they are back
   * @param progress is told of each step, in a sentence
   */
  public Rollout(
      OwnerFolder folder, Duration timeout, List<String> skipped, Consumer<String> progress) {
    this.folder = folder;
    this.timeout = timeout;
    this.skipped = List.copyOf(skipped);
    this.progress = progress;
  }

  /** One that does not wait for a replica which has never reported, as on the first day. */
  public Rollout withoutNewcomers() {
    Rollout copy = new Rollout(folder, timeout, skipped, progress);
    copy.skipsNewcomers = true;
    return copy;
  }

  /** Starts a new key epoch, or finishes the rotation that was begun. */
  public void rotate() throws IOException, InterruptedException {
    change(
        "keys rotate",
        state -> {
          if (!state.keyset().rotating()) {
            Rotation.begin(folder, state);
          }
        });
  }

  /** Revokes every certificate that was issued to {@code name} so far. */
  public void revoke(String name) throws IOException, InterruptedException {
    apply("client revoke " + name, state -> state.clients().revoke(name));
  }

  /** Revokes the one certificate of {@code name} that has this serial number, in hex. */
  public void revokeSerial(String name, String serial) throws IOException, InterruptedException {
    apply("client revoke " + name + " " + serial, state -> state.clients().revoke(name, serial));
  }

  /** Revokes an outside CA's certificate, the first of {@code chain}. Returns words for it. */
  public String revoke(String ca, List<X509Certificate> chain)
      throws IOException, InterruptedException {
    String label = "Certificate %x of %s".formatted(chain.get(0).getSerialNumber(), ca);
    apply("client revoke " + label, state -> state.clients().outside().revoke(ca, chain));
    return label;
  }

  /** Revokes what the outside CA's revocation lists in {@code file} name. */
  public void revokeListed(String ca, Path file) throws IOException, InterruptedException {
    List<X509CRL> lists = Pem.revocationLists(file);
    apply(
        "trust import-crl " + ca,
        state -> {
          int added = state.clients().outside().revokeListed(ca, lists);
          progress.accept("Certificates of " + ca + " that are newly revoked: " + added + ".");
        });
  }

  /** Revokes an outside CA's certificates with a subject, for good. Returns words for them. */
  public String revokeSubject(String ca, String text) throws IOException, InterruptedException {
    Subject subject = Subject.toRevoke(text);
    String label = revoke(ca, subject, List.of());
    if (folder.read().policy().clients().stream()
        .noneMatch(client -> subject.spellings().contains(client.principal().subject()))) {
      progress.accept(
          "This subject was never seen here, so a wrong letter would revoke nobody. To be sure,"
              + " give one of the client's certificates with --subject-of.");
    }
    return label;
  }

  /** The same for the subject of the first certificate of {@code chain}. */
  public String revokeSubjectOf(String ca, List<X509Certificate> chain)
      throws IOException, InterruptedException {
    return revoke(ca, Subject.of(chain.get(0)), chain);
  }

  private String revoke(String ca, Subject subject, List<X509Certificate> proof)
      throws IOException, InterruptedException {
    String label = subject.spellings().get(0) + " of " + ca;
    apply("client revoke " + label, state -> state.clients().outside().revoke(ca, subject, proof));
    return label;
  }

  /**
   * Replaces the policy with the one in {@code file}.
   *
   * @param openToAll whether a file without clients may give every trusted client the whole tree
   */
  public void applyPolicy(Path file, boolean openToAll) throws IOException, InterruptedException {
    apply(
        "policy apply",
        state -> state.setPolicy(PolicyFile.load(file, state.clients()), openToAll));
  }

  /** Turns the ledger on, and returns when the replicas serve with it. */
  public void enableLedger() throws IOException, InterruptedException {
    Optional<String> obstacle = LedgerDefault.obstacle(folder, folder.read());
    if (obstacle.isPresent() && folder.read().ledger().mode() == Mode.OFF) {
      throw new CommandException("Nothing was changed: " + obstacle.get() + ".");
    }
    apply("ledger enable", OwnerState::enableLedger);
    await(folder.read(), Until.ALL_SERVE);
    progress.accept("The ledger is on.");
  }

  public void disableLedger() throws IOException, InterruptedException {
    apply("ledger disable", OwnerState::disableLedger);
    progress.accept("The ledger is off.");
  }

  /** Starts the next generation on what was offered, and returns when the cluster serves again. */
  public void recover(Recovery recovery) throws IOException, InterruptedException {
    skipped.forEach(folder.read().roster()::get);
    recovery.carryOut();
    await(folder.read(), Until.ONE_SERVES);
    progress.accept("Generation " + folder.read().ledger().generations() + " serves.");
  }

  /**
   * Edits the wanted state, and returns when the replicas have it.
   *
   * @param what a few words for the owner's log
   * @param edit runs under the folder's lock
   */
  public void apply(String what, Consumer<OwnerState> edit)
      throws IOException, InterruptedException {
    change(what, edit::accept);
  }

  private void change(String what, OwnerFolder.Edit edit) throws IOException, InterruptedException {
    save(what, edit);
    finish();
  }

  /** The first half of {@link #apply}. */
  OwnerState save(String what, OwnerFolder.Edit edit) throws IOException {
    skipped.forEach(folder.read().roster()::get);
    OwnerFolder.Changed changed = folder.change(what, edit);
    changed.lines().forEach(progress);
    return changed.state();
  }

  /** Brings the folder's state to the replicas, and finishes whatever any change has begun. */
  public void finish() throws IOException, InterruptedException {
    OwnerState state = folder.read();
    int epoch = state.keyset().newestEpoch();
    boolean rotating = state.keyset().rotating();
    if (rotating) {
      progress.accept("Stage 1 of 2: replicas learn to read epoch " + epoch + ".");
      await(state, Until.ALL_HAVE_IT);
      state = Rotation.write(folder, epoch);
      progress.accept("Stage 2 of 2: replicas start to write epoch " + epoch + ".");
    }
    if (state.ledger().mode() == Mode.DISABLING) {
      // Service stops first, so that no replica writes without the ledger while another keeps one.
      await(state, Until.ALL_HAVE_IT);
      state =
          folder.update(
              "ledger off",
              next -> {
                if (next.ledger().mode() == Mode.DISABLING) {
                  next.switchLedger(Mode.OFF);
                }
              });
    }
    await(state, Until.ALL_HAVE_IT);
    progress.accept(
        (skipped.isEmpty() ? "Every replica" : "Every replica but " + String.join(", ", skipped))
            + (skipsNewcomers ? " that has ever reported" : "")
            + (rotating ? " writes epoch " + epoch : " has bundle " + state.serial())
            + ".");
  }

  /**
   * Gives the replicas that are in touch a moment to get the folder's state, so that a client which
   * connects next has its new rights. It never fails: the others get them when they are back.
   */
  static void allowTime(OwnerFolder folder) throws IOException {
    OwnerState state = folder.read();
    long end = System.nanoTime() + MOMENT.toNanos();
    for (String replica : ServiceLock.isHeld(folder) ? state.roster().names() : List.<String>of()) {
      for (var last = folder.sightings().of(replica);
          last.isFresh(Instant.now()) && !last.has(state) && System.nanoTime() - end < 0;
          last = folder.sightings().of(replica)) {
        LockSupport.parkNanos(POLL.toNanos());
      }
    }
  }

  private void await(OwnerState state, Until until) throws IOException, InterruptedException {
    Optional<Fork> fork = Fork.of(folder);
    if (fork.isPresent() && !skipped.containsAll(state.roster().names())) {
      throw new CommandException(
          "The change is saved, but no replica gets it: " + fork.get().reason() + ".");
    }
    long start = System.nanoTime();
    List<String> announced = List.of();
    while (true) {
      List<String> lagging = lagging(state, until);
      if (lagging.isEmpty()) {
        return;
      }
      Duration waited = Duration.ofNanos(System.nanoTime() - start);
      if (waited.compareTo(timeout) >= 0) {
        throw timedOut(state, lagging);
      }
      if (waited.compareTo(PATIENCE) >= 0 && !lagging.equals(announced)) {
        progress.accept("Waiting for " + String.join(", ", lagging) + ".");
        announced = lagging;
      }
      Thread.sleep(POLL.toMillis());
    }
  }

  private List<String> lagging(OwnerState state, Until until) throws IOException {
    List<String> lagging = new ArrayList<>();
    for (String replica : state.roster().names()) {
      Sightings.Sighting sighting = folder.sightings().of(replica);
      if (until == Until.ONE_SERVES && servesWithLedger(replica)) {
        return List.of();
      }
      if (skipsNewcomers && sighting.seen() == 0) {
        continue;
      }
      if (!(sighting.has(state) && (until == Until.ALL_HAVE_IT || servesWithLedger(replica)))
          && !skipped.contains(replica)) {
        lagging.add(replica);
      }
    }
    return lagging;
  }

  private boolean servesWithLedger(String replica) throws IOException {
    OwnerState now = folder.read();
    return new LedgerSightings(folder, now)
        .of(replica)
        .filter(it -> it.state() == State.IN_SERVICE && now.ledger().governs(it.statement()))
        .isPresent();
  }

  private CommandException timedOut(OwnerState state, List<String> lagging) throws IOException {
    List<String> details = new ArrayList<>();
    for (String replica : lagging) {
      Sightings.Sighting sighting = folder.sightings().of(replica);
      String problem = sighting.problem();
      if (problem.isEmpty() && !lagging(state, Until.ALL_HAVE_IT).contains(replica)) {
        problem = "has the bundle, but its ledger is not in service; 'srvr' says why";
      }
      details.add(problem.isEmpty() ? replica : replica + " (" + problem + ")");
    }
    return new CommandException(
        ("The change is saved, but these replicas do not have bundle %s yet: %s. Check that they and"
                + " 'securekeeper attest' are running, then repeat the command. --skip %s goes on without them.")
            .formatted(state.serial(), String.join(", ", details), String.join(",", lagging)));
  }
}
