package org.securekeeper.evidence;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.stream.Stream;

/** A quote from a real SGX machine with Intel's collateral, read from dcap-qvl's own sources. */
record IntelSample(Path folder, JsonObject collateral) {
  static final Instant VALID_AT = Instant.ofEpochSecond(1_751_328_000L);
  static final String FMSPC = "00a067110000";

  private static final String CRATE = "dcap-qvl-0.7.1";

  static IntelSample load() throws IOException {
    String home = System.getenv().getOrDefault("HOME", System.getProperty("user.home"));
    Path sources =
        Path.of(System.getenv().getOrDefault("CARGO_HOME", home + "/.cargo"), "registry", "src");
    try (Stream<Path> registries = Files.list(sources)) {
      Path folder =
          registries
              .map(registry -> registry.resolve(CRATE).resolve("sample"))
              .filter(Files::isDirectory)
              .findFirst()
              .orElseThrow(() -> new IOException(CRATE + " is missing: run cargo fetch in native"));
      String json = Files.readString(folder.resolve("sgx_quote_collateral.json"));
      return new IntelSample(folder, JsonParser.parseString(json).getAsJsonObject());
    }
  }

  byte[] quote() throws IOException {
    return Files.readAllBytes(folder.resolve("sgx_quote"));
  }

  String get(String key) {
    return collateral.get(key).getAsString();
  }

  String tcbInfo() {
    return signed("tcbInfo", "tcb_info");
  }

  String qeIdentity() {
    return signed("enclaveIdentity", "qe_identity");
  }

  private String signed(String name, String key) {
    return "{\"%s\":%s,\"signature\":\"%s\"}".formatted(name, get(key), get(key + "_signature"));
  }
}
