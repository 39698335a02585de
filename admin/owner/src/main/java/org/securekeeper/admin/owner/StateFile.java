package org.securekeeper.admin.owner;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.securekeeper.admin.owner.StoredObject.field;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.ReflectionAccessFilter;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.PassphraseKey.Argon2id;
import org.securekeeper.admin.owner.PassphraseKey.Encrypted;
import org.securekeeper.base.SafeText;

/** owner.json: a format number, a checksum, and the state in the clear or under a passphrase. */
final class StateFile {
  /** Without reflection, so that nothing but what a schema spells out can reach the file. */
  private static final Gson JSON =
      new GsonBuilder()
          .disableHtmlEscaping()
          .addReflectionAccessFilter(type -> ReflectionAccessFilter.FilterResult.BLOCK_ALL)
          .create();

  private final Path file;
  private final @Nullable PassphraseKey key;

  StateFile(Path file, @Nullable PassphraseKey key) {
    this.file = file;
    this.key = key;
  }

  /** Asks for the passphrase only if the content needs one. */
  static StateFile unlock(Path file, byte[] content, Supplier<String> passphrase) {
    JsonObject root = strictly(file, () -> parse(file, content));
    if (!root.has("encrypted")) {
      return new StateFile(file, null);
    }
    String given = passphrase.get();
    return new StateFile(file, strictly(file, () -> PassphraseKey.derive(given, encrypted(root))));
  }

  /** Equal for two states if they would be stored alike. */
  static String snapshot(OwnerState state) {
    return JSON.toJson(StateSchema.write(state));
  }

  boolean isEncrypted() {
    return key != null;
  }

  String encode(OwnerState state) {
    Object body =
        key == null
            ? JsonParser.parseString(state.json())
            : encrypted(key.encrypt(state.json().getBytes(UTF_8)));
    String part = key == null ? "state" : "encrypted";
    var root =
        field("format", StateSchema.FORMAT)
            .and("checksum", checksum(StateSchema.FORMAT, body))
            .and(part, body);
    return JSON.newBuilder().setPrettyPrinting().create().toJson(root) + "\n";
  }

  OwnerState decode(byte[] content) {
    return strictly(file, () -> from(state(parse(file, content))));
  }

  static OwnerState fromJson(String json) {
    return from(JsonParser.parseString(json));
  }

  private static OwnerState from(JsonElement stored) {
    OwnerState state = StoredObject.read(stored, "state", StateSchema::read);
    state.setStoredJson(JSON.toJson(stored));
    return state;
  }

  private JsonElement state(JsonObject root) {
    if (root.has("encrypted") ? key == null || !key.hasSaltOf(encrypted(root)) : key != null) {
      throw new CommandException(
          "The passphrase of " + file + " has changed. Start this command again.");
    }
    if (key == null) {
      return root.get("state");
    }
    byte[] plain =
        key.decrypt(encrypted(root))
            .orElseThrow(
                () ->
                    new CommandException(
                        "Wrong passphrase for "
                            + file
                            + ". Give the one that this copy was saved with."));
    return JsonParser.parseString(new String(plain, UTF_8));
  }

  private static Object encrypted(Encrypted body) {
    Argon2id it = body.argon2id();
    var costs =
        field("memoryKib", it.memoryKib())
            .and("passes", it.passes())
            .and("lanes", it.lanes())
            .and("salt", it.salt());
    return field("argon2id", costs).and("nonce", body.nonce()).and("ciphertext", body.ciphertext());
  }

  private static Encrypted encrypted(JsonObject root) {
    Function<StoredObject, Argon2id> costs =
        in ->
            new Argon2id(
                in.integer("memoryKib"),
                in.integer("passes"),
                in.integer("lanes"),
                in.text("salt"));
    return StoredObject.read(
        root.get("encrypted"),
        "encrypted",
        in -> new Encrypted(in.object("argon2id", costs), in.text("nonce"), in.text("ciphertext")));
  }

  private static JsonObject parse(Path file, byte[] content) {
    JsonObject root = JsonParser.parseString(new String(content, UTF_8)).getAsJsonObject();
    int format = Integer.parseInt(String.valueOf(root.get("format")));
    if (format > StateSchema.FORMAT) {
      throw new CommandException(
          "%s has format %s, and this release reads formats 1 to %s. Use a newer release."
              .formatted(file, format, StateSchema.FORMAT));
    }
    // One flipped bit in a secret would otherwise go out to every replica as a new key.
    String part = root.has("encrypted") ? "encrypted" : "state";
    if (format < 1
        || !checksum(format, root.get(part)).equals(root.get("checksum").getAsString())) {
      throw damaged(file);
    }
    for (String name : root.keySet()) {
      if (!List.of("format", "checksum", part).contains(name)) {
        throw new StoredObject.UnknownField(name);
      }
    }
    return root;
  }

  /** From format 2 on it covers the number, so that lowering that cannot fool an older release. */
  private static String checksum(int format, Object body) {
    return Certificates.sha256(((format == 1 ? "" : format) + JSON.toJson(body)).getBytes(UTF_8));
  }

  private static <T> T strictly(Path file, Supplier<T> reading) {
    try {
      return reading.get();
    } catch (StoredObject.UnknownField e) {
      throw new CommandException(
          "%s has the field '%s', which this release does not know and would lose. Use the release that wrote it, or restore it from a backup."
              .formatted(file, SafeText.escape(String.valueOf(e.getMessage()))),
          e);
    } catch (CommandException e) {
      throw e;
    } catch (RuntimeException e) {
      // Its message may quote a secret.
      throw damaged(file);
    }
  }

  private static CommandException damaged(Path file) {
    return new CommandException(file + " is damaged or was edited. Restore it from a backup.");
  }
}
