package org.securekeeper.admin.owner;

import java.io.IOException;
import java.nio.file.Path;
import java.security.cert.X509CRL;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.LedgerSetting.Mode;
import org.securekeeper.admin.policy.PolicyChange;
import org.securekeeper.admin.policy.Subject;
import org.securekeeper.evidence.Pem;
import org.securekeeper.server.provision.Holding;
import org.securekeeper.server.provision.LedgerReport.State;

/**
 * Brings a change to the replicas, with a new key epoch if it takes rights away: first every
 * replica learns to read the epoch, then all write it. A call that times out has saved its change,
 * and may be repeated.
 */
public final class Rollout {
  private static final Duration POLL = Duration.ofMillis(50);
  private static final Duration PATIENCE = Duration.ofSeconds(3);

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
  Rollout withoutNewcomers() {
    Rollout copy = new Rollout(folder, timeout, skipped, progress);
    copy.skipsNewcomers = true;
    return copy;
  }

  /** Starts a new key epoch, or finishes the rotation that was begun. */
  public void rotate() throws IOException, InterruptedException {
    apply("keys rotate", state -> !state.keyset().rotating());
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
          return added > 0;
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
    // Compared under the folder's lock, so that no other command slips in a right unnoticed.
    apply(
        "policy apply",
        state -> {
          PolicyChange change =
              PolicyChange.toFile(state.policy(), file, state.clients(), openToAll);
          change.report(state.clients()).forEach(progress);
          state.setPolicy(change.after());
          return change.takesRightsAway();
        });
  }

  /** Turns the ledger on, and returns when the replicas serve with it. */
  public void enableLedger() throws IOException, InterruptedException {
    await(change("ledger enable", OwnerState::enableLedger), true);
    progress.accept("The ledger is on.");
  }

  /** Stops service first, so that no replica writes without the ledger while another keeps one. */
  public void disableLedger() throws IOException, InterruptedException {
    if (folder.read().ledger().mode() != Mode.OFF) {
      await(change("ledger disable: pause", state -> state.switchLedger(Mode.DISABLING)), false);
    }
    await(change("ledger disable", state -> state.switchLedger(Mode.OFF)), false);
    progress.accept("The ledger is off.");
  }

  /** Starts the next generation on what was offered, and returns when the replicas serve again. */
  public void recover(Recovery recovery) throws IOException, InterruptedException {
    skipped.forEach(folder.read().roster()::get);
    recovery.carryOut();
    await(folder.read(), true);
    progress.accept("Generation " + folder.read().ledger().generations() + " serves.");
  }

  private OwnerState change(String what, Consumer<OwnerState> change) throws IOException {
    return folder.update(what, change.andThen(state -> skipped.forEach(state.roster()::get)));
  }

  /**
   * Makes a change, and returns when the replicas have it. An unfinished rotation is finished too.
   *
   * @param what a few words for the owner's log
   * @param change runs under the folder's lock, and returns whether a new epoch must begin
   */
  public void apply(String what, Predicate<OwnerState> change)
      throws IOException, InterruptedException {
    Set<Integer> taken = takenEpochs(folder);
    OwnerState changed =
        folder.update(
            what,
            state -> {
              skipped.forEach(state.roster()::get);
              // The epoch is new even if another is waiting, and comes in the same step as the
              // change: no bundle may hold both this epoch and the rights that are taken away.
              if (change.test(state)) {
                addEpoch(state, taken);
              }
            });
    int epoch = changed.keyset().newestEpoch();
    boolean rotating = changed.keyset().rotating();
    if (rotating) {
      progress.accept("Stage 1 of 2: replicas learn to read epoch " + epoch + ".");
      await(changed, false);
      changed =
          folder.update(
              "write epoch " + epoch, state -> state.setKeyset(state.keyset().writing(epoch)));
      progress.accept("Stage 2 of 2: replicas start to write epoch " + epoch + ".");
    }
    await(changed, false);
    progress.accept(
        (skipped.isEmpty() ? "Every replica" : "Every replica but " + String.join(", ", skipped))
            + (skipsNewcomers ? " that has ever reported" : "")
            + (rotating ? " writes epoch " + epoch : " has bundle " + changed.serial())
            + ".");
    if (rotating) {
      progress.accept(
          "Back up "
              + folder.stateFile()
              + " now: older copies cannot read the new epoch. Copy it to any standby too.");
    }
  }

  /**
   * Makes a change after which some replica gets no more bundles. It may hold the epoch of an
   * unfinished rotation, so that rotation goes on with a new one.
   */
  public static void withdrawTrust(OwnerFolder folder, String what, Consumer<OwnerState> change)
      throws IOException {
    Set<Integer> taken = takenEpochs(folder);
    folder.update(
        what,
        state -> {
          change.accept(state);
          if (state.keyset().rotating()) {
            addEpoch(state, taken);
          }
        });
  }

  /**
   * Numbers that must not get a new secret. A replica counts a dismissed epoch as damage, and may
   * hold epochs that a folder from an old backup has never heard of.
   */
  private static Set<Integer> takenEpochs(OwnerFolder folder) throws IOException {
    Set<Integer> taken = new HashSet<>(Fork.of(folder).map(Fork::epochs).orElse(List.of()));
    for (String replica : folder.read().roster().names()) {
      Sightings.Sighting sighting = folder.sightings().of(replica);
      taken.addAll(sighting.dismissed());
      taken.addAll(sighting.holding().epochs());
    }
    return taken;
  }

  private static void addEpoch(OwnerState state, Set<Integer> taken) {
    int epoch = state.keyset().newestEpoch() + 1;
    while (taken.contains(epoch)) {
      epoch++;
    }
    state.setKeyset(state.keyset().reading(epoch));
  }

  private void await(OwnerState state, boolean inService) throws IOException, InterruptedException {
    Optional<Fork> fork = Fork.of(folder);
    if (fork.isPresent() && !skipped.containsAll(state.roster().names())) {
      throw new CommandException(
          "The change is saved, but no replica gets it: " + fork.get().reason() + ".");
    }
    long start = System.nanoTime();
    List<String> announced = List.of();
    while (true) {
      List<String> lagging = lagging(state, inService);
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

  private List<String> lagging(OwnerState state, boolean inService) throws IOException {
    List<String> lagging = new ArrayList<>();
    for (String replica : state.roster().names()) {
      Sightings.Sighting sighting = folder.sightings().of(replica);
      if (skipsNewcomers && sighting.seen() == 0) {
        continue;
      }
      Holding held = sighting.holding();
      boolean current =
          held.serial() >= state.serial() && held.epochs().contains(state.keyset().newestEpoch());
      if (!(current && (!inService || servesWithLedger(replica))) && !skipped.contains(replica)) {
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
      if (problem.isEmpty() && !lagging(state, false).contains(replica)) {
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
