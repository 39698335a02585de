package org.securekeeper.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.fuzz.Parsers.Parser;

/** A short, seeded run of Jazzer. {@code -Dfuzz.runs} makes it longer. */
class ParserFuzzTest {
  private static final int RUNS = Integer.getInteger("fuzz.runs", 5000);

  @Test
  void noInputEndsAParserInAnyWayButARefusal() throws Exception {
    Path corpus = TestClusters.newFolder("corpus");
    List<Parser> parsers = Parsers.all();
    for (int i = 0; i < parsers.size(); i++) {
      Parser parser = parsers.get(i);
      parser.body().parse(parser.sample());
      byte[] input = new FieldWriter().raw(new byte[] {(byte) i}).raw(parser.sample()).toBytes();
      Files.write(corpus.resolve(parser.name()), input);
    }
    ProcessBuilder jazzer =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Xmx512m",
            "-XX:TieredStopAtLevel=1",
            "-Dsecurekeeper.test.root=" + TestClusters.checkout(),
            "com.code_intelligence.jazzer.Jazzer",
            "--target_class=" + Parsers.class.getName(),
            "--instrumentation_includes=org.securekeeper.**",
            "--custom_hook_includes=org.securekeeper.**",
            "-seed=1",
            "-reload=0",
            "-runs=" + RUNS,
            "-timeout=120",
            corpus.toString());
    jazzer.environment().put("CLASSPATH", System.getProperty("java.class.path"));

    try (Child child = Child.start(jazzer.directory(TestClusters.newFolder("findings").toFile()))) {
      Outcome outcome = child.await(Duration.ofHours(1)).succeeded();
      assertThat(outcome.err()).contains("Done " + RUNS + " runs");
    }
  }
}
