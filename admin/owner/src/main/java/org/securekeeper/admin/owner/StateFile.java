package org.securekeeper.admin.owner;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import java.nio.file.Path;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;

/** Format 1 of owner.json: the state, in the clear or under a passphrase, and a checksum. */
final class StateFile {
  static final Gson JSON = new GsonBuilder().disableHtmlEscaping().create();
  static final Gson READABLE_JSON = JSON.newBuilder().setPrettyPrinting().create();

  private static final int FORMAT = 1;

  private final Path file;
  private final @Nullable PassphraseKey key;

  StateFile(Path file, @Nullable PassphraseKey key) {
    this.file = file;
    this.key = key;
  }

  /** Asks for the passphrase only if the content needs one. */
  static StateFile unlock(Path file, byte[] content, Supplier<String> passphrase) {
    JsonObject root = parse(file, content);
    return new StateFile(
        file,
        root.has("encrypted") ? PassphraseKey.derive(passphrase.get(), encrypted(root)) : null);
  }

  String encode(OwnerState state) {
    JsonElement body =
        JSON.toJsonTree(key == null ? state : key.encrypt(JSON.toJson(state).getBytes(UTF_8)));
    JsonObject root = new JsonObject();
    root.addProperty("format", FORMAT);
    root.addProperty("checksum", checksum(body));
    root.add(key == null ? "state" : "encrypted", body);
    return READABLE_JSON.toJson(root) + "\n";
  }

  OwnerState decode(byte[] content) {
    JsonObject root = parse(file, content);
    if (root.has("encrypted") ? key == null || !key.hasSaltOf(encrypted(root)) : key != null) {
      throw new CommandException(
          "The passphrase of " + file + " has changed. Start this command again.");
    }
    if (key == null) {
      return JSON.fromJson(root.get("state"), OwnerState.class);
    }
    byte[] plain =
        key.decrypt(encrypted(root))
            .orElseThrow(() -> new CommandException("Wrong passphrase for " + file + "."));
    return JSON.fromJson(new String(plain, UTF_8), OwnerState.class);
  }

  private static PassphraseKey.Encrypted encrypted(JsonObject root) {
    return JSON.fromJson(root.get("encrypted"), PassphraseKey.Encrypted.class);
  }

  private static JsonObject parse(Path file, byte[] content) {
    JsonElement parsed;
    try {
      parsed = JsonParser.parseString(new String(content, UTF_8));
    } catch (JsonParseException e) {
      // The parser's message may quote the file.
      throw damaged(file);
    }
    if (!(parsed instanceof JsonObject root)
        || !String.valueOf(root.get("format")).matches("[1-9][0-9]{0,8}")) {
      throw damaged(file);
    }
    int format = root.get("format").getAsInt();
    if (format != FORMAT) {
      throw new CommandException(
          file + " has format " + format + ", and this release reads format 1. Use a newer one.");
    }
    // One flipped bit in a secret would otherwise go out to every replica as a new key.
    JsonElement body = root.get(root.has("encrypted") ? "encrypted" : "state");
    if (body == null || !JSON.toJsonTree(checksum(body)).equals(root.get("checksum"))) {
      throw damaged(file);
    }
    return root;
  }

  private static String checksum(JsonElement body) {
    return Certificates.sha256(JSON.toJson(body).getBytes(UTF_8));
  }

  private static CommandException damaged(Path file) {
    return new CommandException(file + " is damaged or was edited. Restore it from a backup.");
  }
}
