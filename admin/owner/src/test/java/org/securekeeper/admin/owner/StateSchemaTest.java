package org.securekeeper.admin.owner;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.policy.PolicyFile;
import org.securekeeper.admin.policy.Subject;

class StateSchemaTest {
  /** The fields that format 1 lacks. */
  private static final Set<String> OPTIONAL =
      Set.of(
          "collateral",
          "ancestors",
          "promotions",
          "requiresTls13",
          "ledger",
          "afterCrash",
          "promotion",
          "succession",
          "quorum",
          "backups",
          "handover",
          "former",
          "minTcbEvaluation",
          "tcbList",
          "audit",
          "cover");

  @TempDir Path dir;
  private OwnerFolder folder;

  /** A state with something in every list and map. */
  @BeforeEach
  void fill() throws IOException {
    folder = new TestOwner(dir, "zk1").folder;
    new Issuer(folder, Duration.ofDays(1), false).issue("app", dir.resolve("app"), "");
    Path policy =
        Files.writeString(dir.resolve("policy"), "clients: {app: {read: /a}}\npad: {/a: 64}");
    folder.update(
        "fill",
        state -> {
          state.retireKeys(state.keyset().successor());
          state.setBackups(new BackupPlan(Duration.ofHours(6), 28, Path.of("/backups")));
          state.clients().outside().trust("corp", List.of(Authority.create("corp").certificate()));
          state.clients().outside().revoke("corp", Subject.toRevoke("CN=gone"), List.of());
          state.setCollateral("https://pccs.example.org");
          state.setPolicy(PolicyFile.load(policy, state.clients()));
        });
  }

  @Test
  void refusesALoweredFormatNumber() throws IOException {
    folder.update("set", state -> state.setTrust(state.trust().withMinTcbEvaluation(18)));
    JsonObject root = stored();
    root.addProperty("format", 1);
    assertRefused(root, "damaged or was edited");
  }

  @Test
  void refusesANewerFormat() throws IOException {
    JsonObject root = stored();
    root.addProperty("format", StateSchema.FORMAT + 1);
    assertRefused(root, "has format " + (StateSchema.FORMAT + 1), "Use a newer release");
  }

  @Test
  void refusesAnUnknownFieldInEveryObject() throws IOException {
    JsonObject root = stored();
    List<JsonObject> objects = objects(root, "").toList();
    assertThat(objects).hasSizeGreaterThan(15);
    for (JsonObject object : objects) {
      object.addProperty("novelty", true);
      assertRefused(
          withChecksum(root), "novelty', which this release does not know", "Use the release");
      object.remove("novelty");
    }
  }

  @Test
  void refusesAMissingOrMistypedFieldAndQuotesNothing() throws IOException {
    JsonObject root = stored();
    String damaged = folder.stateFile() + " is damaged or was edited. Restore it from a backup.";
    for (JsonObject object : objects(root.get("state"), "").toList()) {
      for (String name : List.copyOf(object.keySet())) {
        JsonElement value = object.remove(name);
        if (!OPTIONAL.contains(name)) {
          assertRefused(withChecksum(root), damaged);
        }
        object.add(name, JsonParser.parseString("[[]]"));
        assertRefused(withChecksum(root), damaged);
        object.add(name, value);
      }
    }
    Files.writeString(folder.stateFile(), withChecksum(root).toString());
    assertThat(folder.read().roster().names()).containsExactly("zk1");
  }

  @Test
  void readingAndWritingChangesNoByte() throws IOException {
    assertThat(new StateFile(folder.stateFile(), null).encode(folder.read()))
        .isEqualTo(Files.readString(folder.stateFile()));
    long serial = folder.read().serial();
    assertThat(folder.update("nothing", state -> {}).serial()).isEqualTo(serial);
  }

  /** Every object with fixed field names. */
  private static Stream<JsonObject> objects(JsonElement json, String name) {
    if (json instanceof JsonArray array) {
      return array.asList().stream().flatMap(item -> objects(item, ""));
    }
    if (!(json instanceof JsonObject object)) {
      return Stream.empty();
    }
    boolean isMap = Set.of("epochs", "replicas", "families", "padding", "cover").contains(name);
    return Stream.concat(
        isMap ? Stream.empty() : Stream.of(object),
        object.entrySet().stream().flatMap(it -> objects(it.getValue(), it.getKey())));
  }

  private static JsonObject withChecksum(JsonObject root) {
    String summed = root.get("format").toString() + root.get("state");
    root.addProperty("checksum", Certificates.sha256(summed.getBytes(UTF_8)));
    return root;
  }

  private void assertRefused(JsonObject root, String... words) throws IOException {
    Files.writeString(folder.stateFile(), root.toString());
    assertThatThrownBy(() -> OwnerFolder.open(folder.path()))
        .isInstanceOf(CommandException.class)
        .hasMessageContainingAll(words);
  }

  private JsonObject stored() throws IOException {
    return JsonParser.parseString(Files.readString(folder.stateFile())).getAsJsonObject();
  }
}
