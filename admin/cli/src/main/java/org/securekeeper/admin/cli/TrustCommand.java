package org.securekeeper.admin.cli;

import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.owner.ClusterStatus;
import org.securekeeper.admin.owner.CollateralStatus;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.owner.Trust;
import org.securekeeper.base.TimeSpans;
import org.securekeeper.evidence.TcbList;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "trust",
    description = "Choose which enclaves, machines, client CAs and auth schemes are accepted.",
    subcommands = {
      TrustCommand.Show.class,
      TrustCommand.Add.class,
      TrustCommand.Remove.class,
      TrustCaCommands.Add.class,
      TrustCaCommands.Remove.class,
      TrustCaCommands.ImportCrl.class,
      TrustCommand.Settings.class
    })
final class TrustCommand {
  @Command(
      name = "add",
      description = "Accept measurements, platforms, TCB statuses, advisories or auth schemes.")
  static final class Add extends OwnerAction {
    @Mixin private TrustOptions entries;

    @Override
    void run() throws IOException {
      OwnerFolder folder = owner.open();
      for (String line :
          new Trust(folder).add("trust add", entries.entries(folder.read().hardware()))) {
        if (line.startsWith(Trust.WARNING)) {
          note(line + " 'trust remove' undoes this.");
        } else {
          say(line);
        }
      }
    }
  }

  @Command(name = "remove", description = "Stop accepting what 'trust add' added, and rotate.")
  static final class Remove extends OwnerAction {
    @Mixin private TrustOptions entries;
    @Mixin private RolloutOptions rollout;

    @Override
    void run() throws IOException, InterruptedException {
      OwnerFolder folder = owner.open();
      new Trust(folder).remove("trust remove", entries.entries(false)).forEach(this::say);
      rollout.finishRotation(folder, this::say);
    }
  }

  @Command(
      name = "set",
      description =
          "Set the source of collateral, how recent it must be, the certificates' lifetime,"
              + " or the oldest TLS.")
  static final class Settings extends OwnerAction {

    @Option(
        names = "--collateral",
        paramLabel = "DIR|URL",
        description = "A folder with Intel's collateral, or the URL of Intel's service or a cache.")
    private @Nullable String collateral;

    @Option(
        names = "--min-tcb-evaluation",
        paramLabel = "N",
        description = "Refuse collateral with a lower TCB evaluation number. 0 sets no floor.")
    private @Nullable Integer floor;

    @Option(
        names = "--tcb-list",
        paramLabel = "LIST",
        description = "Ask a service for Intel's standard or early list of patch levels.")
    private @Nullable TcbList list;

    @Option(
        names = "--certificate-lifetime",
        paramLabel = "TIME",
        description = "How long replicas serve without their owner, such as 7d.")
    private @Nullable Duration lifetime;

    @Option(
        names = "--min-tls",
        paramLabel = "VERSION",
        description =
            "1.3 refuses TLS 1.2, which shows the host each client's certificate. Or 1.2.")
    private @Nullable String minTls;

    @Mixin private RolloutOptions rollout;

    @Override
    void run() throws IOException, InterruptedException {
      if (Stream.of(collateral, floor, list, lifetime, minTls).allMatch(Objects::isNull)) {
        throw usage("Name something to set.");
      }
      OwnerFolder folder = owner.open();
      new Trust(folder).set(this::set, floor, list);
      Show.printSettings(folder, this);
      rollout.finishRotation(folder, this::say);
    }

    private void set(OwnerState state) {
      if (collateral != null) {
        state.setCollateral(Trust.collateral(collateral));
      }
      if (lifetime != null) {
        state.setCertificateLifetime(lifetime);
      }
      if (minTls != null) {
        state.setRequiresTls13(Trust.isTls13(minTls));
      }
    }
  }

  @Command(name = "show", description = "Print everything that is accepted.")
  static final class Show extends OwnerAction {
    @Mixin JsonOption json;

    @Override
    void run() throws IOException {
      OwnerFolder folder = owner.open();
      OwnerState state = folder.read();
      List<String> cas = state.clients().outside().describe();
      if (json.given) {
        json.facts.putAll(
            Map.of("trust", state.trust(), "authSchemes", state.authSchemes(), "outsideCas", cas));
        return;
      }
      print(
          this,
          "Backends",
          List.of(state.hardware() ? "sgx and nitro only" : "any, even without isolation"));
      print(this, "Measurements", state.trust().measurements());
      print(this, "Platforms", state.trust().platforms());
      print(this, "TCB statuses", state.trust().tcbStatuses());
      print(this, "Advisories", state.trust().advisories());
      print(this, "Auth schemes", state.authSchemes());
      print(this, "Outside CAs", cas);
      printSettings(folder, this);
    }

    static void printSettings(OwnerFolder folder, Action out) throws IOException {
      OwnerState state = folder.read();
      CollateralStatus collateral = ClusterStatus.of(folder).collateral();
      print(out, "Collateral", state.collateral().stream().toList());
      print(out, "TCB list", List.of(collateral.tcbList()));
      print(out, "TCB evaluation", List.of(StatusCommand.evaluation(collateral)));
      print(out, "Certificates last", List.of(TimeSpans.describe(state.certificateLifetime())));
      print(out, "TLS", List.of(StatusCommand.tls(state.requiresTls13())));
      collateral.warnings().forEach(out::say);
    }

    private static void print(Action out, String heading, Collection<String> values) {
      String label = heading + ":";
      for (String value : values.isEmpty() ? List.of("none") : values) {
        out.sayf("%-19s%s", label, value);
        label = "";
      }
    }
  }
}
