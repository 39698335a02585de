package org.securekeeper.owner;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.securekeeper.admin.owner.Keyset;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;

/**
 * A folder and an enrolment as release 0.1 wrote them, with every field in use. Their secrets guard
 * nothing. Never make them again: they are what later releases must read.
 */
class FormatOneTest {
  @TempDir Path dir;

  @ParameterizedTest
  @ValueSource(strings = {"plain.json", "encrypted.json"})
  void givesTheSameKeys(String name) throws Exception {
    OwnerState state = OwnerFolder.open(restore(name).dir, () -> "fixture").read();
    assertThat(state.serial()).isEqualTo(11);
    assertThat(HexFormat.of().formatHex(state.ownerKey().publicKey()))
        .isEqualTo("4352448a92d1ef42f2b39ca38c97152c64a19b54ef708363ffe5d1f736061f6f");
    assertThat(sha256(state.keyset()))
        .isEqualTo("c646a5b464cfa91743abaf834727f715e21a0149e15e3df5de156aee68a85434");
    assertThat(sha256(state.retiredKeysets().get(0)))
        .isEqualTo("89602b1c85c460a4fc0b7631833dbd5fed8d4b76ad23dc0352ce92b79985a73c");
  }

  @Test
  void aChangeKeepsEverythingElse() throws IOException {
    Owner owner = restore("plain.json");
    JsonObject expected = stored(owner);
    expected.addProperty("serial", 12);
    expected.getAsJsonObject("keyset").addProperty("writeEpoch", 4);
    owner.run("keys rotate --skip zk1").succeeded();
    assertHolds(stored(owner), expected);
    assertThat(owner.run("trust show").out())
        .contains(
            "ab".repeat(32),
            "cd".repeat(16),
            "INTEL-SA-00615",
            "sasl",
            "corp: CN=Corp,O=Example",
            "3d");
  }

  @Test
  void itsReplicaIsProvisioned() throws IOException {
    Owner owner = restore("plain.json");
    owner.run("trust add --measurement", BareReplica.measurement()).succeeded();
    Path enrolment = copy("enrolment", dir.resolve("enrolment"));
    Files.writeString(enrolment, Files.readString(enrolment) + "service=127.0.0.1:" + owner.port);
    try (var unused = owner.serve();
        BareReplica replica = new BareReplica(enrolment, dir.resolve("state"))) {
      assertThat(replica.awaitNewest(owner).epochs()).containsExactly(3, 4);
    }
  }

  private Owner restore(String name) throws IOException {
    Owner owner = new Owner(Files.createDirectory(dir.resolve("owner")));
    copy(name, owner.file());
    return owner;
  }

  private static Path copy(String name, Path target) throws IOException {
    try (InputStream in = FormatOneTest.class.getResourceAsStream("/owner-format-1/" + name)) {
      Files.copy(in, target);
    }
    return target;
  }

  private static JsonObject stored(Owner owner) throws IOException {
    return JsonParser.parseString(Files.readString(owner.file()))
        .getAsJsonObject()
        .getAsJsonObject("state");
  }

  private static String sha256(Keyset keyset) throws Exception {
    return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(keyset.encode()));
  }

  /** Later formats add fields. */
  private static void assertHolds(JsonElement actual, JsonElement expected) {
    if (expected instanceof JsonObject fields) {
      fields.asMap().forEach((name, it) -> assertHolds(actual.getAsJsonObject().get(name), it));
    } else {
      assertThat(actual).isEqualTo(expected);
    }
  }
}
