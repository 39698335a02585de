package org.securekeeper.cluster;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.securekeeper.admin.dev.ClientAccess;

/** A Python with kazoo, in a virtual environment under {@code tests/target} made at first use. */
public final class Python {
  private static final Path SOURCES = TestClusters.checkout().resolve("tests/src/test/python");

  private Python() {}

  /** The interpreter. */
  public static synchronized Path executable() throws IOException, InterruptedException {
    Path target = Files.createDirectories(TestClusters.checkout().resolve("tests/target"));
    // Another JVM of this test run may be making it. Closing the channel frees the lock.
    try (FileChannel lock = FileChannel.open(target.resolve("venv.lock"), CREATE, WRITE)) {
      lock.lock();
      return upToDate(target.resolve("venv"));
    }
  }

  private static Path upToDate(Path venv) throws IOException, InterruptedException {
    Path python = venv.resolve("bin/python");
    Path wanted = SOURCES.resolve("requirements.txt");
    Path installed = venv.resolve("requirements.txt");
    if (!Files.exists(python)
        || !Files.exists(installed)
        || Files.mismatch(wanted, installed) >= 0) {
      Child.run("python3", "-m", "venv", "--clear", venv).succeeded();
      Child.run(python, "-m", "pip", "install", "-q", "--disable-pip-version-check", "-r", wanted)
          .succeeded();
      Files.copy(wanted, installed);
    }
    return python;
  }

  /**
   * Runs a script of {@code tests/src/test/python}, in which {@code tls_client.connect(hosts)} uses
   * this client's files.
   */
  public static Outcome run(ClientAccess client, String script, Object... args)
      throws IOException, InterruptedException {
    List<String> words = new ArrayList<>();
    words.addAll(List.of(executable().toString(), "-B", SOURCES.resolve(script).toString()));
    Stream.of(args).map(String::valueOf).forEach(words::add);
    ProcessBuilder command = new ProcessBuilder(words);
    command.environment().put("CLIENT_DIR", client.dir().toString());
    command.environment().put("PYTHONPATH", SOURCES.toString());
    command.environment().put("PYTHONUTF8", "1");
    return Child.run(command);
  }
}
