package org.securekeeper.admin.owner;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonParseException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.server.provision.Duty;
import org.securekeeper.server.provision.Holding;
import org.securekeeper.server.provision.Protocol;
import org.securekeeper.server.provision.Request;

/**
 * What was last heard from each replica, one file for each. This is how the service tells other
 * commands. Nothing here is secret, and a file that is lost comes back with the next report.
 */
final class Sightings {
  private static final Gson JSON = new GsonBuilder().disableHtmlEscaping().create();
  private static final int FORMAT = 1;

  /** What the replica's last accepted evidence proved. */
  record Attested(
      String backend,
      String measurement,
      @Nullable String tcbStatus,
      @Nullable Long tcbEvaluation,
      @Nullable Long collateralEnds,
      @Nullable String ownerKey) {}

  /**
   * @param version of the protocol that the replica speaks
   * @param gone whether its connection has ended since
   */
  record Sighting(
      int format,
      int version,
      long seen,
      @Nullable Attested attested,
      Holding holding,
      List<Integer> dismissed,
      String refusal,
      String hostProblem,
      Duty duty,
      boolean gone) {
    static final Sighting NONE =
        new Sighting(FORMAT, 0, 0, null, Holding.NOTHING, List.of(), "", "", Duty.NONE, false);

    Sighting {
      // A file of an earlier release has none.
      duty = Objects.requireNonNullElse(duty, Duty.NONE);
    }

    Sighting reported(long now, Request request, List<Integer> dismissed) {
      return new Sighting(
          FORMAT,
          request.version(),
          now,
          attested,
          request.holding(),
          dismissed,
          refusal,
          request.problem(),
          request.duty(),
          false);
    }

    Sighting granted(Attested evidence) {
      return new Sighting(
          FORMAT, version, seen, evidence, holding, dismissed, "", hostProblem, duty, gone);
    }

    Sighting refused(String reason) {
      return new Sighting(
          FORMAT, version, seen, attested, holding, dismissed, reason, hostProblem, duty, gone);
    }

    Sighting hungUp() {
      return new Sighting(
          FORMAT, version, seen, attested, holding, dismissed, refusal, hostProblem, duty, true);
    }

    /** A replica reports twice a second, and the time is noted every ten. */
    boolean isFresh(Instant now) {
      return !gone && Math.abs(now.getEpochSecond() - seen) <= 20;
    }

    /** Whether the replica says that it holds this state's bundle, or a later one. */
    boolean has(OwnerState state) {
      return holding.serial() >= state.serial()
          && holding.epochs().contains(state.keyset().newestEpoch());
    }

    /** Empty if there is none. */
    String problem() {
      return refusal.isEmpty() ? hostProblem : "refused: " + refusal;
    }
  }

  private final Path folder;

  Sightings(Path folder) {
    this.folder = folder;
  }

  Sighting of(String replica) throws IOException {
    try {
      Sighting stored = JSON.fromJson(text(replica + ".json").orElse(""), Sighting.class);
      return stored != null
              && stored.format() == FORMAT
              && Stream.of(
                      stored.holding(), stored.dismissed(), stored.refusal(), stored.hostProblem())
                  .allMatch(Objects::nonNull)
          ? stored
          : Sighting.NONE;
    } catch (JsonParseException e) {
      return Sighting.NONE;
    }
  }

  /** Whether every replica that has ever reported last spoke this release's protocol. */
  boolean allUpgraded(OwnerState state) throws IOException {
    for (String replica : state.roster().names()) {
      Sighting sighting = of(replica);
      if (sighting.seen() > 0 && sighting.version() != Protocol.VERSION) {
        return false;
      }
    }
    return true;
  }

  void put(String replica, Sighting sighting) throws IOException {
    write(replica + ".json", JSON.toJson(sighting));
  }

  /** The nonce that the replica's next request file must answer. */
  byte[] nonce(String replica) throws IOException {
    String hex = text(replica + ".nonce").orElse("").strip();
    return hex.matches("[0-9a-f]{64}") ? HexFormat.of().parseHex(hex) : renewNonce(replica);
  }

  byte[] renewNonce(String replica) throws IOException {
    byte[] nonce = Secret.randomBytes(32);
    write(replica + ".nonce", HexFormat.of().formatHex(nonce));
    return nonce;
  }

  void forget(String replica) throws IOException {
    for (String kind : List.of(".json", ".nonce", ".ledger")) {
      delete(replica + kind);
    }
  }

  void delete(String name) throws IOException {
    Files.deleteIfExists(folder.resolve(name));
  }

  void write(String name, String line) throws IOException {
    PrivateFiles.createFolder(folder);
    PrivateFiles.write(folder.resolve(name), line + "\n");
  }

  Optional<String> text(String name) throws IOException {
    try {
      return Optional.of(
          new String(Files.readAllBytes(folder.resolve(name)), StandardCharsets.UTF_8));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
  }
}
