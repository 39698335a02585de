package org.securekeeper.admin.owner;

import com.google.gson.TypeAdapter;
import com.google.gson.annotations.JsonAdapter;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonWriter;
import java.io.IOException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Base64;

/** Key material in the owner's folder. It shows nothing when printed. */
@JsonAdapter(Secret.Json.class)
final class Secret {
  private static final SecureRandom RANDOM = new SecureRandom();

  private final byte[] bytes;

  Secret(byte[] bytes) {
    this.bytes = bytes.clone();
  }

  static Secret generate() {
    return new Secret(randomBytes(32));
  }

  static byte[] randomBytes(int length) {
    byte[] bytes = new byte[length];
    RANDOM.nextBytes(bytes);
    return bytes;
  }

  byte[] reveal() {
    return bytes.clone();
  }

  /** Compares in constant time. */
  boolean matches(byte[] candidate) {
    return MessageDigest.isEqual(bytes, candidate);
  }

  @Override
  public String toString() {
    return "(secret)";
  }

  static final class Json extends TypeAdapter<Secret> {
    @Override
    public void write(JsonWriter out, Secret secret) throws IOException {
      out.value(Base64.getEncoder().encodeToString(secret.bytes));
    }

    @Override
    public Secret read(JsonReader in) throws IOException {
      return new Secret(Base64.getDecoder().decode(in.nextString()));
    }
  }
}
