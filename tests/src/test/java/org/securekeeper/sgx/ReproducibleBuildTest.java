package org.securekeeper.sgx;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.enclave.Backend;
import org.securekeeper.enclave.EnclaveImage;

/** Builds the enclave from nothing, as an owner who checks a release would. */
@OnSimulator
@Tag("long")
class ReproducibleBuildTest {
  @TempDir Path dir;

  @Test
  void anotherFolderGivesTheSameMeasurementsAndTakesAnOfflineSignature() throws Exception {
    Path copy = Files.createDirectory(dir.resolve("another folder"));
    Path sources = dir.resolve("sources.tar");
    run(
        "tar",
        "-cf",
        sources,
        "-C",
        TestClusters.checkout(),
        "--exclude=target",
        "rust-toolchain.toml",
        "native",
        "enclave-edl");
    run("tar", "-xf", sources, "-C", copy);

    // The first build's material, signed as docs/hosts.md says.
    Path release = Files.createDirectory(dir.resolve("release"));
    Path material = release.resolve("material.bin");
    Path key = dir.resolve("private.pem");
    Files.copy(
        TestClusters.checkout().resolve("native/target/enclave/signing-sgx/material.bin"),
        material);
    run("openssl", "genrsa", "-3", "-out", key, "3072");
    run("openssl", "pkey", "-in", key, "-pubout", "-out", release.resolve("public.pem"));
    run(
        "openssl",
        "dgst",
        "-sha256",
        "-sign",
        key,
        "-out",
        release.resolve("signature.bin"),
        material);

    Outcome built = build(copy, release);
    assertThat(built.exit()).as(built.err()).isZero();
    for (Backend backend : List.of(Backend.SGX, Backend.SGX_SIM)) {
      Path image = copy.resolve("native/target/release/enclave-" + backend + ".signed.so");
      assertThat(EnclaveImage.read(image).measurement()).isEqualTo(backend.measurement());
    }

    Path config = copy.resolve("enclave-edl/securekeeper.config.xml");
    Files.writeString(config, Files.readString(config).replace("0x3FC00000", "0x3FB00000"));
    assertThat(build(copy, release).err()).contains("sgx_sign failed");
  }

  private Outcome build(Path copy, Path release) throws Exception {
    Path cargo = dir.resolve("another cargo home");
    if (Files.notExists(cargo)) {
      String home = System.getProperty("user.home") + "/.cargo";
      Files.createSymbolicLink(cargo, Path.of(System.getenv().getOrDefault("CARGO_HOME", home)));
    }
    ProcessBuilder build = new ProcessBuilder("bash", copy + "/native/enclave/build.sh");
    build.environment().put("SGX_RELEASE", release.toString());
    build.environment().put("CARGO_HOME", cargo.toString());
    try (Child child = Child.start(build)) {
      return child.await(Duration.ofMinutes(10));
    }
  }

  private static void run(Object... words) throws Exception {
    Outcome outcome = Child.run(words);
    assertThat(outcome.exit()).as(outcome.err()).isZero();
  }
}
