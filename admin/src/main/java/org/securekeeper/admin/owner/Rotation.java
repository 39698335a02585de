package org.securekeeper.admin.owner;

import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.securekeeper.admin.CommandException;
import org.securekeeper.server.provision.Holding;
import picocli.CommandLine.Option;

/**
 * Brings a change to the replicas, with a new payload epoch if it takes rights away: first every
 * replica learns to read the epoch, then all write it. Use it as a picocli mixin.
 */
public final class Rotation {
  private static final Duration POLL = Duration.ofMillis(50);
  private static final Duration PATIENCE = Duration.ofSeconds(3);

  @Option(
      names = "--timeout",
      paramLabel = "TIME",
      converter = Durations.class,
      description = "How long each stage waits for the replicas, such as 90s or 5m. Default: 60s.")
  private Duration timeout = Duration.ofSeconds(60);

  @Option(
      names = "--skip",
      paramLabel = "REPLICA",
      split = ",",
      description = "Do not wait for this replica. It catches up when it is back.")
  private List<String> skipped = new ArrayList<>();

  /**
   * Makes a change, and returns when the replicas have it. An unfinished rotation is finished too.
   *
   * @param what a few words for the audit log
   * @param change runs under the folder's lock, and returns whether a new epoch must begin
   */
  public void apply(OwnerFolder folder, String what, Predicate<OwnerState> change, PrintWriter out)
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
      say(out, "Stage 1 of 2: replicas learn to read epoch " + epoch + ".");
      await(folder, changed, out);
      changed =
          folder.update(
              "write epoch " + epoch, state -> state.setKeyset(state.keyset().writing(epoch)));
      say(out, "Stage 2 of 2: replicas start to write epoch " + epoch + ".");
    }
    await(folder, changed, out);
    say(
        out,
        (skipped.isEmpty() ? "Every replica" : "Every replica but " + String.join(", ", skipped))
            + (rotating ? " writes epoch " + epoch : " has bundle " + changed.serial())
            + ".");
    if (rotating) {
      say(out, "Back up " + folder.stateFile() + " now: older copies cannot read the new epoch.");
    }
  }

  /**
   * Makes a change after which some replica gets no more bundles. It may hold the epoch of an
   * unfinished rotation, so that rotation goes on with a new one.
   */
  static void withdrawTrust(OwnerFolder folder, String what, Consumer<OwnerState> change)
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
    Set<Integer> taken = new HashSet<>();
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

  private void await(OwnerFolder folder, OwnerState state, PrintWriter out)
      throws IOException, InterruptedException {
    long start = System.nanoTime();
    List<String> announced = List.of();
    while (true) {
      List<String> lagging = lagging(folder, state);
      if (lagging.isEmpty()) {
        return;
      }
      Duration waited = Duration.ofNanos(System.nanoTime() - start);
      if (waited.compareTo(timeout) >= 0) {
        throw timedOut(folder, state, lagging);
      }
      if (waited.compareTo(PATIENCE) >= 0 && !lagging.equals(announced)) {
        say(out, "Waiting for " + String.join(", ", lagging) + ".");
        announced = lagging;
      }
      Thread.sleep(POLL.toMillis());
    }
  }

  private List<String> lagging(OwnerFolder folder, OwnerState state) throws IOException {
    List<String> lagging = new ArrayList<>();
    for (String replica : state.roster().names()) {
      Holding held = folder.sightings().of(replica).holding();
      boolean current =
          held.serial() >= state.serial() && held.epochs().contains(state.keyset().newestEpoch());
      if (!current && !skipped.contains(replica)) {
        lagging.add(replica);
      }
    }
    return lagging;
  }

  private static CommandException timedOut(
      OwnerFolder folder, OwnerState state, List<String> lagging) throws IOException {
    List<String> details = new ArrayList<>();
    for (String replica : lagging) {
      String problem = folder.sightings().of(replica).problem();
      details.add(problem.isEmpty() ? replica : replica + " (" + problem + ")");
    }
    return new CommandException(
        "The change is saved, but these replicas do not have bundle "
            + state.serial()
            + " yet: "
            + String.join(", ", details)
            + ". Check that they and 'securekeeper attest' are running, then repeat the command."
            + " --skip "
            + String.join(",", lagging)
            + " goes on without them.");
  }

  private static void say(PrintWriter out, String line) {
    out.println(line);
    out.flush();
  }
}
