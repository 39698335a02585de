package org.securekeeper.admin.cli;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonPrimitive;
import com.google.gson.JsonSerializer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.offline.Writers;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.trail.Access;
import org.securekeeper.admin.trail.AuditTrail;
import org.securekeeper.base.TimeSpans;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The commands that say who did what. */
final class TrailCommands {
  private TrailCommands() {}

  @Command(
      name = "audit",
      description = "Check replicas' audit trails, and print who read, wrote or was denied what.")
  static final class Audit extends OwnerAction {
    private static final DateTimeFormatter MILLIS =
        new DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);
    private static final Gson JSON =
        new GsonBuilder()
            .disableHtmlEscaping()
            .registerTypeAdapter(
                Instant.class,
                (JsonSerializer<Instant>) (time, type, json) -> new JsonPrimitive(time.toString()))
            .create();

    @Option(
        names = "--from",
        arity = "1..*",
        paramLabel = "DIR",
        description = "In place of what 'attest' has collected: each replica's dataDir or trail.")
    private List<Path> folders = List.of();

    @Option(names = "--path", paramLabel = "P", description = "Only this subtree.")
    private String path = "/";

    @Option(names = "--client", paramLabel = "NAME", description = "Only this client.")
    private @Nullable String client;

    @Option(
        names = "--since",
        paramLabel = "TIME",
        converter = Times.class,
        description = "Such as 2026-01-31T12:00:00Z, or 2h for two hours ago.")
    private Instant since = Instant.MIN;

    @Option(names = "--until", paramLabel = "TIME", converter = Times.class, description = "Alike.")
    private Instant until = Instant.MAX;

    @Option(names = "--pruned", description = "You have deleted the oldest files on purpose.")
    private boolean pruned;

    @Option(names = "--json", description = "A JSON object on each line.")
    private boolean json;

    private boolean clientSeen;

    @Override
    void run() throws IOException, InterruptedException {
      if (!path.startsWith("/")) {
        throw usage("--path must start with a slash.");
      }
      OwnerFolder folder = owner.open();
      OwnerState state = folder.read();
      if (folders.isEmpty()) {
        AuditTrail.readCollected(folder, until, pruned, this::show, this::complain);
      } else {
        AuditTrail.read(state, folders, pruned, this::show, this::complain);
      }
      if (state.policy().audit().isEmpty()) {
        note("The policy has no audit list, so nothing is being recorded.");
      }
      if (client != null && !clientSeen && !state.clientNames().containsValue(client)) {
        throw new CommandException(
            "No client is called '" + client + "'. Leave out --client to see the trail's names.");
      }
      note(
          failed
              ? "FAILED: this is not the whole trail as its enclaves wrote it. Keep a copy, and look into that host."
              : "Every replica's trail is here, with no edit and no gap. That cannot show what a host kept out of it.");
    }

    private void show(Access it) {
      clientSeen |= it.client().equals(client);
      boolean wanted =
          (it.path() + "/").startsWith(path.endsWith("/") ? path : path + "/")
              && (client == null || client.equals(it.client()))
              && !it.time().isBefore(since)
              && !it.time().isAfter(until);
      if (wanted && json) {
        out().println(JSON.toJson(it));
      } else if (wanted) {
        String error = it.outcome().equals("failed") ? "  " + it.error() : "";
        sayf(
            "%s  %s  %s  %s  %s  %s  %s%s",
            MILLIS.format(it.time()),
            it.replica(),
            it.certificate().isEmpty() ? "-" : it.certificate(),
            it.client(),
            it.outcome(),
            it.call(),
            it.path(),
            error);
      }
    }

    private void complain(String problem) {
      failed = true;
      note(problem + ".");
    }
  }

  @Command(name = "writer", description = "Print which client wrote a stored value.")
  static final class Writer extends OwnerAction {
    @Mixin JsonOption json;

    @Mixin private SourceOptions from;

    @Option(names = "--path", required = true, paramLabel = "P", description = "The node.")
    private String path;

    @Override
    void run() throws IOException {
      say(Writers.of(owner.open(), from.source(), path, this::note));
    }
  }

  static final class Times implements ITypeConverter<Instant> {
    @Override
    public Instant convert(String text) {
      try {
        return text.contains("-")
            ? Instant.parse(text)
            : Instant.now().minus(TimeSpans.parse(text));
      } catch (DateTimeParseException e) {
        throw new TypeConversionException(
            "'" + text + "' is not a time such as 2026-01-31T12:00:00Z or 2h");
      }
    }
  }
}
