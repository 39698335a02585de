package org.securekeeper.standin;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.evidence.TestPlatform;

/**
 * A host on which this build's signed image runs under Intel's hardware runtime. The driver and the
 * enclave instructions are those of {@code tests/src/test/c/rehearsal}.
 */
public final class RehearsalMachine implements AutoCloseable {
  /** How each line starts in which the driver or the CPU refuses something. */
  public static final String REFUSAL = "The SGX stand-in refuses";

  public static final Path SOURCES = StandIns.SOURCES.resolve("rehearsal");

  // A stack protector reads FS, which is still the enclave's when a trap begins.
  private static final String FLAGS =
      "-std=gnu2x -fvisibility=hidden -fno-strict-aliasing -fno-stack-protector -mfsgsbase -mxsave"
          + " -U_FORTIFY_SOURCE -lcrypto";
  private static final Pattern CPUID = Pattern.compile("(?m)^ *(\\w+):\t0f a2 +\tcpuid");
  private static final byte ILLEGAL_AFTER_0F = 0x04;

  private static Path runtime;

  public final SgxMachine host;

  public RehearsalMachine(TestPlatform platform) throws IOException {
    host = new SgxMachine(platform);
  }

  /** A {@code securekeeper} command that runs on this machine. */
  public ProcessBuilder command(Object... args) throws Exception {
    ProcessBuilder process = Cli.command(args);
    install(process);
    return process;
  }

  /** A JVM on this machine that runs a step of {@link EnclaveProbe}. */
  public ProcessBuilder probe(Object... args) throws Exception {
    ProcessBuilder process = command(args);
    List<String> words = process.command();
    words.set(words.size() - args.length - 1, EnclaveProbe.class.getName());
    return process;
  }

  public void install(ProcessBuilder process) throws Exception {
    host.installWithoutRuntime(process);
    List<Object> arguments = new ArrayList<>(sourcesIn(SOURCES));
    arguments.addAll(List.of(FLAGS.split(" ")));
    Path preload = StandIns.compile("librehearsal.so", arguments.toArray());
    StandIns.prepend(process, "LD_LIBRARY_PATH", preload.getParent());
    StandIns.prepend(process, "LD_LIBRARY_PATH", runtime());
    StandIns.prepend(process, "LD_PRELOAD", preload.getFileName());
    process.environment().put("REHEARSAL_CPU", host.platform.ppid);
  }

  public static List<Path> sourcesIn(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.filter(file -> file.toString().endsWith(".c")).sorted().toList();
    }
  }

  @Override
  public void close() throws IOException {
    host.close();
  }

  /** A copy of Intel's runtime in which CPUID traps, so that {@code cpuid.c} can answer it. */
  private static synchronized Path runtime() throws Exception {
    if (runtime == null) {
      Path copy = TestClusters.newFolder("runtime");
      for (String name : List.of("libsgx_urts.so.2", "libsgx_enclave_common.so.1")) {
        Path library = Path.of(System.getenv("SGX_RUNTIME"), name);
        assertThat(library).as("SGX_RUNTIME must be the folder of Intel's runtime").exists();
        byte[] code = Files.readAllBytes(library);
        String listing = Child.run("objdump", "--disassemble", library).succeeded().out();
        for (MatchResult found : CPUID.matcher(listing).results().toList()) {
          int at = Integer.parseInt(found.group(1), 16);
          assertThat(code[at + 1]).as("addresses are offsets in %s", name).isEqualTo((byte) 0xa2);
          code[at + 1] = ILLEGAL_AFTER_0F;
        }
        Files.write(copy.resolve(name), code);
      }
      runtime = copy;
    }
    return runtime;
  }
}
