package org.securekeeper.admin.owner;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.evidence.CollateralSource;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
    name = "trust",
    description = "Choose which enclaves, machines, client CAs and auth schemes are accepted.",
    subcommands = {
      TrustCommand.Show.class,
      TrustCommand.Add.class,
      TrustCommand.Remove.class,
      TrustCaCommands.Add.class,
      TrustCaCommands.Remove.class,
      TrustCommand.Settings.class
    })
final class TrustCommand {
  private abstract static class Edit implements Callable<Integer> {
    @Spec CommandSpec spec;
    @Mixin private OwnerOptions owner;
    @Mixin private TrustOptions entries;

    void edit(boolean add) throws IOException {
      if (entries.isEmpty()) {
        throw new ParameterException(spec.commandLine(), "Name something to " + spec.name() + ".");
      }
      List<String> lines = new ArrayList<>();
      String words = String.join(" ", spec.commandLine().getParseResult().originalArgs());
      Consumer<OwnerState> change = state -> lines.addAll(entries.applyTo(state, add));
      if (add) {
        owner.open().update(words, change);
      } else {
        Rotation.withdrawTrust(owner.open(), words, change);
      }
      lines.forEach(spec.commandLine().getOut()::println);
    }
  }

  @Command(
      name = "add",
      description = "Accept measurements, platforms, TCB statuses, advisories or auth schemes.")
  static final class Add extends Edit {
    @Override
    public Integer call() throws IOException {
      edit(true);
      return 0;
    }
  }

  @Command(name = "remove", description = "Stop accepting what 'trust add' added.")
  static final class Remove extends Edit {
    @Override
    public Integer call() throws IOException {
      edit(false);
      PrintWriter out = spec.commandLine().getOut();
      out.println("A replica that no longer passes keeps its last bundle until that ends.");
      out.println("If its keys may have leaked, run 'securekeeper keys rotate'.");
      return 0;
    }
  }

  @Command(
      name = "set",
      description = "Set the source of collateral, or the certificates' lifetime.")
  static final class Settings implements Callable<Integer> {
    @Spec private CommandSpec spec;
    @Mixin private OwnerOptions owner;

    @Option(
        names = "--collateral",
        paramLabel = "DIR|URL",
        description = "A folder with Intel's collateral, or a caching service (PCCS).")
    private @Nullable String collateral;

    @Option(
        names = "--certificate-lifetime",
        paramLabel = "TIME",
        converter = Durations.class,
        description = "How long replicas serve without their owner, such as 7d.")
    private @Nullable Duration lifetime;

    @Override
    public Integer call() throws IOException {
      if (collateral == null && lifetime == null) {
        throw new ParameterException(spec.commandLine(), "Name something to set.");
      }
      OwnerState state = owner.open().update("trust set", this::set);
      Show.printSettings(state, spec.commandLine().getOut());
      return 0;
    }

    private void set(OwnerState state) {
      if (collateral != null) {
        state.setCollateral(location(collateral));
      }
      if (lifetime != null) {
        state.setCertificateLifetime(lifetime);
      }
    }

    private static String location(String given) {
      try {
        CollateralSource.parse(given);
        if (given.matches("(?i)https?://.*")) {
          return given;
        }
        if (Files.isDirectory(Path.of(given))) {
          // The service may run in another working directory.
          return Path.of(given).toAbsolutePath().toString();
        }
      } catch (IllegalArgumentException e) {
        throw new CommandException("--collateral cannot be used: " + e.getMessage(), e);
      }
      throw new CommandException(given + " is neither a folder nor an http or https URL.");
    }
  }

  @Command(name = "show", description = "Print everything that is accepted.")
  static final class Show implements Callable<Integer> {
    @Spec private CommandSpec spec;
    @Mixin private OwnerOptions owner;

    @Override
    public Integer call() throws IOException {
      OwnerState state = owner.open().read();
      PrintWriter out = spec.commandLine().getOut();
      print(
          out, "Backends", List.of(state.hardware() ? "sgx only" : "any, even without isolation"));
      print(out, "Measurements", state.trust().measurements());
      print(out, "Platforms", state.trust().platforms());
      print(out, "TCB statuses", state.trust().tcbStatuses());
      print(out, "Advisories", state.trust().advisories());
      print(out, "Auth schemes", state.authSchemes());
      List<String> cas = new ArrayList<>();
      state
          .clients()
          .outside()
          .byName()
          .forEach(
              (name, group) -> group.forEach(ca -> cas.add(TrustCaCommands.describe(name, ca))));
      print(out, "Outside CAs", cas);
      printSettings(state, out);
      return 0;
    }

    static void printSettings(OwnerState state, PrintWriter out) {
      print(out, "Collateral", state.collateral().stream().toList());
      print(out, "Certificates last", List.of(Durations.describe(state.certificateLifetime())));
    }

    private static void print(PrintWriter out, String heading, Collection<String> values) {
      String label = heading + ":";
      for (String value : values.isEmpty() ? List.of("none") : values) {
        out.printf("%-19s%s%n", label, value);
        label = "";
      }
    }
  }
}
