package org.securekeeper.standin;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.TestClusters;

/** Builds the stand-ins of {@code tests/src/test/c}, into {@code tests/target/stand-ins}. */
public final class StandIns {
  public static final Path SOURCES = TestClusters.checkout().resolve("tests/src/test/c");

  private static final String FLAGS = "-shared -fPIC -O2 -Wall -Wextra -Werror -Wl,-z,noexecstack";
  private static final String NOTE_NAME = "sgx_metadata\0";
  private static final int MEASUREMENT_IN_NOTE = 1024;

  private static Path imageFolder;

  private StandIns() {}

  /**
   * A shared library of this name, alone in its folder. It is built again only when a source, an
   * argument or a file that an argument names has changed.
   */
  public static Path compile(String name, Object... arguments) throws Exception {
    MessageDigest inputs = MessageDigest.getInstance("SHA-256");
    List<Object> words = new ArrayList<>(List.of(("cc " + FLAGS).split(" ")));
    words.addAll(List.of(arguments));
    inputs.update((name + words).getBytes(UTF_8));
    try (Stream<Path> sources = Files.walk(SOURCES)) {
      for (Object input : Stream.concat(sources.sorted(), Stream.of(arguments)).toList()) {
        if (input instanceof Path file && Files.isRegularFile(file)) {
          inputs.update(Files.readAllBytes(file));
        }
      }
    }
    Path library = folder(inputs.digest()).resolve(name);
    if (Files.notExists(library)) {
      Path draft = TestClusters.newFolder("stand-in").resolve(name);
      words.addAll(List.of("-o", draft));
      Child.run(words.toArray()).succeeded();
      publish(draft, library);
    }
    return library;
  }

  /** Puts a value at the head of a list such as {@code LD_PRELOAD}. */
  public static void prepend(ProcessBuilder process, String variable, Path value) {
    process.environment().merge(variable, value.toString(), (old, added) -> added + ":" + old);
  }

  /** Gives the option to the process's JVM, and to each JVM that it starts. */
  public static void addJavaOption(ProcessBuilder process, String option) {
    process
        .environment()
        .merge("JAVA_TOOL_OPTIONS", '"' + option + '"', (old, added) -> old + " " + added);
  }

  /** Makes the stand-in's image this build's image for {@code sgx}, whether or not it has one. */
  public static void installImage(ProcessBuilder process) throws Exception {
    addJavaOption(process, "-Xbootclasspath/a:" + imageFolder());
  }

  private static synchronized Path imageFolder() throws Exception {
    if (imageFolder == null) {
      byte[] image = Files.readAllBytes(linkImage());
      byte[] measurement = MessageDigest.getInstance("SHA-256").digest(image);
      int note = new String(image, ISO_8859_1).indexOf(NOTE_NAME) + NOTE_NAME.length();
      System.arraycopy(measurement, 0, image, note + MEASUREMENT_IN_NOTE, measurement.length);
      Path draft = Files.write(TestClusters.newFolder("stand-in").resolve("image"), image);
      Path folder = folder(measurement);
      publish(draft, folder.resolve("org/securekeeper/enclave/Linux-amd64/enclave-sgx.signed.so"));
      imageFolder = folder;
    }
    return imageFolder;
  }

  /** The enclave's own library, as the hardware image has it, over {@code trusted.c}. */
  private static Path linkImage() throws Exception {
    Path enclave = TestClusters.checkout().resolve("native/enclave");
    String library = Child.run("bash", enclave.resolve("build.sh"), "--library").succeeded().out();
    return compile(
        "enclave.so",
        SOURCES.resolve("ci/trusted.c"),
        enclave.resolve("hardware.c"),
        Path.of(library.strip()),
        "-Wl,--strip-all,--gc-sections,--no-undefined,--wrap=memalign,--wrap=free",
        "-Wl,--wrap=ring_core_0_17_14__OPENSSL_cpuid_setup",
        "-Xlinker",
        "--version-script=" + SOURCES.resolve("ci/image.lds"));
  }

  private static Path folder(byte[] hash) {
    return TestClusters.checkout()
        .resolve("tests/target/stand-ins")
        .resolve(HexFormat.of().formatHex(hash, 0, 8));
  }

  /** In one step, since another test JVM may be after the same file. */
  private static void publish(Path draft, Path file) throws Exception {
    Files.createDirectories(file.getParent());
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }
}
