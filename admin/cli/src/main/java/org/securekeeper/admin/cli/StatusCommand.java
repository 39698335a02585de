package org.securekeeper.admin.cli;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.owner.ClusterStatus;
import org.securekeeper.admin.owner.CollateralStatus;
import org.securekeeper.admin.owner.LedgerStatus;
import org.securekeeper.base.Table;
import org.securekeeper.base.TimeSpans;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "status",
    description = "Show the cluster's keys, who leads and serves, and what each replica has.")
final class StatusCommand extends OwnerAction {
  private static final String UNKNOWN = "-";

  @Mixin JsonOption json;

  @Option(names = "--check", description = "Print only what needs a person, and fail if any.")
  private boolean check;

  @Override
  void run() throws IOException {
    ClusterStatus status = ClusterStatus.of(owner.open());
    failed = check && !status.concerns().isEmpty();
    json.result = status;
    if (check) {
      (failed ? status.concerns() : List.of("Nothing needs a person.")).forEach(this::say);
    } else {
      printCluster(status);
      say("");
      printReplicas(status);
    }
  }

  private void printCluster(ClusterStatus status) {
    Table facts = new Table("Cluster:", status.cluster());
    facts.add("Owner key:", status.ownerKey());
    facts.add(
        "Keys go to:",
        status.hardwareOnly()
            ? "SGX or Nitro hardware only"
            : "any backend, even one with NO isolation");
    facts.add(
        "Service:",
        (status.serviceRuns() ? "runs" : "does not run")
            + (status.standby() ? ", on this standby" : ""));
    facts.add("Bundle:", status.serial());
    facts.add(
        "Epochs:",
        epochs(status.epochs(), status.writeEpoch())
            + (status.rotating() ? "; 'securekeeper keys rotate' finishes the rotation" : ""));
    facts.add(
        "Policy:",
        status.accessPolicy()
            ? "in force; 'securekeeper policy show' prints it"
            : "no access policy, so every trusted client has the whole tree");
    facts.add("TLS:", tls(status.requiresTls13()));
    addLedger(facts, status.ledger());
    CollateralStatus collateral = status.collateral();
    if (status.hardwareOnly() || collateral.source() != null) {
      facts.add("TCB list:", collateral.tcbList());
      facts.add("TCB evaluation:", evaluation(collateral));
    }
    say(facts);
    collateral.warnings().forEach(this::say);
    status.unsafe().forEach(choice -> say("Unsafe: " + choice));
  }

  private static void addLedger(Table facts, LedgerStatus ledger) {
    facts.add(
        "Ledger:",
        ledger.mode()
            + (ledger.awaitsOwner()
                ? "; nobody is served until 'securekeeper ledger recover'"
                : ""));
    if (ledger.generation() != null) {
      facts.add("After a crash:", ledger.afterCrash());
      facts.add("Generation:", ledger.generation());
      facts.add("Committed height:", Objects.toString(ledger.committedHeight(), UNKNOWN));
      facts.add("Writes need bundle:", Objects.toString(ledger.lowestWritingSerial(), UNKNOWN));
    }
    for (LedgerStatus.Witness witness : ledger.witnesses()) {
      facts.add("Witness:", witness.id() + (witness.own() ? ", in this folder" : ""));
    }
    for (LedgerStatus.Seat seat : ledger.seats()) {
      String replica = Objects.toString(seat.replica(), "no replica");
      facts.add("Seat " + seat.server() + ":", seat.ledger() + ", on " + replica);
    }
  }

  private void printReplicas(ClusterStatus status) {
    if (status.replicas().isEmpty()) {
      say("The roster is empty: see 'securekeeper replica add'.");
      return;
    }
    Table table =
        new Table(
            "REPLICA",
            "SERVES AS",
            "BACKEND",
            "MEASUREMENT",
            "TCB",
            "BUNDLE",
            "EPOCHS",
            "CERTIFICATE",
            "SEEN");
    for (ClusterStatus.Replica replica : status.replicas()) {
      String measurement = replica.measurement();
      Long serial = replica.serial();
      Long left = replica.certificateSecondsLeft();
      Long seen = replica.secondsSinceSeen();
      table.add(
          replica.name(),
          Objects.toString(replica.mode(), UNKNOWN),
          Objects.toString(replica.backend(), UNKNOWN),
          measurement == null ? UNKNOWN : "%.16s".formatted(measurement),
          Objects.toString(replica.tcbStatus(), UNKNOWN),
          serial == null ? UNKNOWN : serial + (serial < status.serial() ? " (behind)" : ""),
          epochs(replica.epochs(), replica.writeEpoch()),
          left == null ? UNKNOWN : left == 0 ? "ended" : time(left) + " left",
          seen == null ? "never" : time(seen) + " ago");
    }
    say(table);
    for (ClusterStatus.Replica replica : status.replicas()) {
      if (replica.problem() != null) {
        say(replica.name() + ": " + replica.problem());
      }
    }
  }

  static String tls(boolean requiresTls13) {
    return requiresTls13 ? "1.3 only" : "1.3, or 1.2 for all but padded and covered reads";
  }

  static String evaluation(CollateralStatus status) {
    return (status.minTcbEvaluation() == 0 ? "no floor" : "at least " + status.minTcbEvaluation())
        + (status.lastTcbEvaluation() == null
            ? ", none seen yet"
            : ", last seen " + status.lastTcbEvaluation());
  }

  private static String epochs(List<Integer> epochs, @Nullable Integer writeEpoch) {
    if (epochs.isEmpty()) {
      return UNKNOWN;
    }
    String last = epochs.size() > 1 ? "-" + epochs.get(epochs.size() - 1) : "";
    return "reads " + epochs.get(0) + last + ", writes " + writeEpoch;
  }

  private static String time(long seconds) {
    return TimeSpans.describe(Duration.ofSeconds(seconds));
  }
}
