package org.securekeeper.nitro;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.evidence.TestNsm;

/** An image under QEMU. AWS's crates measure it, and read and write its module's messages. */
final class EmulatedInstance implements AutoCloseable {
  private static final HexFormat HEX = HexFormat.of();
  private static final Path ORACLE =
      TestClusters.checkout().resolve("tests/target/nitro-oracle/debug/nitro-oracle");

  final List<String> pcrs;
  final TestNsm nsm;
  final Path socket;
  private final Process machines;

  EmulatedInstance(Path tools, Path image) throws Exception {
    Path dir = TestClusters.newFolder("nitro-machines");
    Path checkout = TestClusters.checkout();
    pcrs = oracle("image", image.toString()).lines().toList();
    nsm = new TestNsm(pcrs.stream().map(HEX::parseHex).toList());
    socket = dir.resolve("guest.sock");
    machines =
        new ProcessBuilder(
                "python3",
                checkout.resolve("tests/src/test/python/nitro_machine.py").toString(),
                tools.toString(),
                image.toString(),
                checkout.resolve("native/target/release/examples/parent").toString())
            .directory(dir.toFile())
            .redirectError(dir.resolve("machines.log").toFile())
            .start();
    FutureTask<Void> module = new FutureTask<>(this::answer);
    new Thread(module, "nsm").start();
    try {
      await("the guest's boot in " + dir)
          .atMost(Duration.ofMinutes(2))
          .until(() -> Files.exists(socket) || module.isDone());
      if (module.isDone()) {
        module.get();
      }
      assertThat(socket).exists();
    } catch (Exception | AssertionError e) {
      close();
      throw e;
    }
  }

  private Void answer() throws Exception {
    PrintStream answers = new PrintStream(machines.getOutputStream(), true, US_ASCII);
    for (String request; (request = machines.inputReader(US_ASCII).readLine()) != null; ) {
      String asked = oracle("request", request);
      answers.println(
          asked.equals("random")
              ? oracle("random", HEX.formatHex(new SecureRandom().generateSeed(256)))
              : oracle("document", HEX.formatHex(nsm.document(HEX.parseHex(asked)))));
    }
    return null;
  }

  private static String oracle(String question, String about) throws Exception {
    return Child.run(ORACLE, question, about).succeeded().out().strip();
  }

  @Override
  public void close() {
    machines.destroy();
  }
}
