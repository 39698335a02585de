package org.securekeeper.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.securekeeper.bench.Contender.SOFTWARE;
import static org.securekeeper.bench.Contender.STOCK_JDK;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.StringReader;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.InputSource;

class ReportTest {
  private static final Report REPORT = report(Results.steady(Plan.SYNC, 1000, SOFTWARE, 1250));

  private static Report report(Comparison result) {
    return new Report(
        new Machine("R&D <chip>", 2, 1L << 33, "ext4", "17", "3.9.6"),
        new Method(5, Duration.ofSeconds(2), Duration.ZERO, List.of("-Xmx1g")),
        List.of(result));
  }

  @Test
  void theTableIsTheSameInEveryLocale() {
    Locale before = Locale.getDefault();
    Locale.setDefault(Locale.GERMANY);
    try {
      assertThat(TableReport.of(REPORT).replaceAll(" +", " "))
          .contains(
              "| | software | 1.25 (1.25-1.25) | 1250 (1250-1250) | 1.0 | 9.0 (9.0-9.0) |"
                  + " 400 (400-400) | 0 |",
              "| stock-openssl | baseline |");
    } finally {
      Locale.setDefault(before);
    }
  }

  @Test
  void theJsonKeepsItsKeys() {
    JsonObject root = JsonParser.parseString(JsonReport.of(REPORT)).getAsJsonObject();
    JsonObject row = root.getAsJsonArray("rows").get(0).getAsJsonObject();
    JsonObject software = row.remove("systems").getAsJsonObject().getAsJsonObject("software");

    assertThat(root.get("format").getAsInt()).isEqualTo(2);
    assertThat(row)
        .isEqualTo(
            JsonParser.parseString(
                """
                {"workload": "mix", "clients": 300, "depth": 1, "payloadBytes": 1024, "nodes": 1000,
                 "replicas": 1, "ratioOf": "throughput", "baseline": "stock-openssl"}"""));
    assertThat(software.get("ratio"))
        .isEqualTo(JsonParser.parseString("{\"median\": 1.25, \"min\": 1.25, \"max\": 1.25}"));
    assertThat(software.getAsJsonArray("rounds"))
        .hasSize(5)
        .containsOnly(
            JsonParser.parseString(
                """
                {"operations": 2500, "errors": 0, "seconds": 2, "p50Millis": 1, "p99Millis": 9,
                 "serverCpuSeconds": 1, "generatorCpuSeconds": 0.5}"""));
  }

  @Test
  void barsAreAsLongAsTheirRatios() throws Exception {
    NodeList bars = rectangles(SvgChart.of(REPORT));
    int last = bars.getLength() - 1;

    assertThat(width(bars, last) / width(bars, last - 1)).isCloseTo(1.25, within(0.01));
    assertThat(width(bars, last - 2) / width(bars, last - 1)).isCloseTo(0.5, within(0.01));
  }

  @Test
  void aRowOfNothingButErrorsIsStillReported() throws Exception {
    List<Round> failed = List.of(new Round(0, 7, 1, 0, 0, 1, 1));
    Report report = report(new Comparison(Plan.SYNC, Map.of(STOCK_JDK, failed, SOFTWARE, failed)));

    assertThat(TableReport.of(report)).contains("n/a", " 7 |");
    assertThat(JsonReport.of(report)).contains("\"errors\": 7").doesNotContain("NaN", "Infinity");
    assertThat(SvgChart.of(report)).contains("7 errors");
    assertThat(rectangles(SvgChart.of(report)).getLength()).isPositive();
  }

  private static NodeList rectangles(String svg) throws Exception {
    return DocumentBuilderFactory.newInstance()
        .newDocumentBuilder()
        .parse(new InputSource(new StringReader(svg)))
        .getElementsByTagName("rect");
  }

  private static double width(NodeList rectangles, int index) {
    return Double.parseDouble(((Element) rectangles.item(index)).getAttribute("width"));
  }
}
