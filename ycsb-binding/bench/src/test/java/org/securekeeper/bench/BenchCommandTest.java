package org.securekeeper.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.securekeeper.admin.Main;

class BenchCommandTest {
  private static final String SMALL_SERVERS =
      " --jvm-flag=-XX:TieredStopAtLevel=1 --jvm-flag=-XX:+UseSerialGC --jvm-flag=-Xmx512m";

  @TempDir private Path dir;
  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  @Test
  void runsEveryWorkloadOnStockAndOnSecureKeeper() throws Exception {
    List<String> workloads = Arrays.stream(Workload.values()).map(String::valueOf).toList();
    Path results = dir.resolve("the results");

    int exit =
        bench(
            "--systems stock-openssl,SOFTWARE --clients 2 --nodes 40 --rounds 1 --round-seconds 0.1"
                + " --warm-up-seconds 0.2 --workloads "
                + String.join(",", workloads)
                + SMALL_SERVERS,
            "--out=" + results);

    assertThat(exit).as("%s", err).isZero();
    List<JsonObject> rows =
        JsonParser.parseString(Files.readString(results.resolve(Report.JSON)))
            .getAsJsonObject()
            .getAsJsonArray("rows")
            .asList()
            .stream()
            .map(JsonElement::getAsJsonObject)
            .toList();
    assertThat(rows).extracting(row -> row.get("workload").getAsString()).isEqualTo(workloads);
    for (JsonObject row : rows) {
      for (String system : List.of("stock-openssl", "software")) {
        JsonObject figures = row.getAsJsonObject("systems").getAsJsonObject(system);
        JsonObject round = figures.getAsJsonArray("rounds").get(0).getAsJsonObject();
        assertThat(round.get("operations").getAsLong()).as("%s", row).isPositive();
        assertThat(round.get("errors").getAsLong()).as("%s", row).isZero();
      }
    }
    assertThat(out.toString()).startsWith(Files.readString(results.resolve(Report.TABLE)));
    assertThat(results.resolve(Report.CHART)).content().contains("ycsb-f");
    assertThat(err.toString()).contains("Row 14 of 14");
    assertThat(servers()).isEmptyDirectory();
  }

  @Test
  void aNodeWeighsALittleMoreThanItsPayload() {
    int exit =
        bench("--footprint --systems stock-plain --nodes 1000 --payloads 4096" + SMALL_SERVERS);

    assertThat(exit).as("%s", err).isZero();
    String[] cells = out.toString().lines().toList().get(2).replace(" ", "").split("\\|", -1);
    assertThat(Integer.parseInt(cells[4])).as("disk").isBetween(4096 + 60, 4096 + 200);
    assertThat(Integer.parseInt(cells[5])).as("heap").isBetween(4096, 2 * 4096);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --payloads -1                           | --payloads takes numbers from 0 to 65536
          --nodes 0                               | --nodes takes numbers from 10
          --replicas 8                            | --replicas takes numbers from 1 to 7
          --rounds 0                              | --rounds takes a number from 1
          --round-seconds NaN                     | --round-seconds takes a number
          --clients 5x0                           | COUNTxDEPTH
          --clients 4000x1000                     | 100000 requests in all
          --workloads scan                        | ycsb-a
          --workloads ycsb-a --clients pipelined  | ycsb-a cannot pipeline
          --systems control,software              | Add that to --systems
          --workloads latency --systems software  | Add stock-jdk or stock-openssl
          --footprint --replicas 3                | --footprint goes with
          """)
  void refusesBadOptionsBeforeItStartsAnything(String options, String message) {
    assertThat(bench(options)).isNotZero();
    assertThat(err.toString()).contains(message);
    assertThat(servers()).doesNotExist();
  }

  @Test
  void keepsEarlierResults() throws Exception {
    Path earlier = Files.writeString(dir.resolve(Report.JSON), "earlier");

    assertThat(bench("--quick", "--out=" + dir)).isOne();
    assertThat(err.toString()).contains("holds results already");
    assertThat(earlier).hasContent("earlier");
  }

  @Test
  void theStandardPlanStartsWithThreeReplicasAtHardwaresCostBesideTunedStock() {
    Plan plan = Plan.standard();
    Row first = plan.rows().get(0);

    assertThat(first).hasToString("mix 5x200, 3 replicas");
    assertThat(plan.systems(List.of(first)))
        .contains(Contender.MODELLED, Contender.STOCK_TUNED, Contender.CONTROL);
  }

  private Path servers() {
    return dir.resolve("the servers");
  }

  private int bench(String options, String... more) {
    List<String> args = new ArrayList<>(List.of("bench", "--dir=" + servers()));
    args.addAll(List.of(options.split(" ", -1)));
    args.addAll(List.of(more));
    return Main.run(new PrintWriter(out), new PrintWriter(err), args.toArray(String[]::new));
  }
}
