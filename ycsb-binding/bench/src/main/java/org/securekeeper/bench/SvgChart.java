package org.securekeeper.bench;

import java.util.List;
import java.util.Locale;

/** A bar for each system in each row: its ratio to stock over TLS, with the range of the rounds. */
final class SvgChart {
  private static final int WIDTH = 900;
  private static final int MARGIN = 16;
  private static final int BARS_LEFT = 340;
  private static final int BARS_WIDTH = 400;
  private static final int LINE = 15;
  private static final int GAP = 9;
  private static final double TICK = 0.25;
  private static final double WIDEST_SCALE = 3;

  private final StringBuilder body = new StringBuilder();
  private final double scale;
  private int y = MARGIN;

  private SvgChart(List<Comparison> results) {
    double longest =
        results.stream()
            .flatMap(r -> r.systems().stream().map(system -> length(r, system)))
            .mapToDouble(Spread::max)
            .filter(Double::isFinite)
            .reduce(1, Math::max);
    scale = Math.min(WIDEST_SCALE, (Math.floor(longest / TICK) + 1) * TICK);
  }

  static String of(Report report) {
    SvgChart chart = new SvgChart(report.results());
    chart.heading(report);
    int top = chart.y;
    report.results().forEach(chart::row);
    chart.axis(top);
    return String.format(
        Locale.ROOT,
        """
        <svg xmlns="http://www.w3.org/2000/svg" width="%1$d" height="%2$d" viewBox="0 0 %1$d %2$d" \
        font-family="sans-serif" font-size="11" fill="#222">
        <rect width="%1$d" height="%2$d" fill="#fff"/>
        %3$s</svg>
        """,
        WIDTH,
        chart.y + MARGIN,
        chart.body);
  }

  private void heading(Report report) {
    boolean ratios = report.results().stream().allMatch(r -> r.baseline().isPresent());
    String title =
        ratios
            ? "Throughput as a ratio to stock ZooKeeper over TLS"
            : "Throughput as a share of each row's fastest system";
    text(MARGIN, "font-size=\"15\" font-weight=\"bold\"", title);
    y += LINE + GAP / 2;
    text(
        MARGIN,
        "",
        "Median and range of " + report.method().rounds() + " rounds. " + report.machine());
    y += LINE + GAP;
    for (Contender system : report.systems()) {
      bar(MARGIN, LINE, system);
      text(MARGIN + LINE + GAP, "", system + ": " + system.description());
      y += LINE;
    }
    y += 2 * GAP;
  }

  private void row(Comparison result) {
    text(MARGIN, "font-weight=\"bold\"", result.row().toString());
    if (result.comparesLatency()) {
      y += LINE;
      text(MARGIN, "", "p99: shorter is better");
      y -= LINE;
    }
    for (Contender system : result.systems()) {
      Spread length = length(result, system);
      text(BARS_LEFT - GAP, "text-anchor=\"end\"", system.toString());
      bar(BARS_LEFT, x(length.median()) - BARS_LEFT, system);
      line(x(length.min()), y + LINE / 2, x(length.max()), y + LINE / 2, "stroke=\"#222\"");
      text(BARS_LEFT + BARS_WIDTH + GAP, "", caption(result, system, length));
      y += LINE;
    }
    y += GAP;
  }

  private static String caption(Comparison result, Contender system, Spread length) {
    if (result.errors(system) > 0) {
      return result.errors(system) + " errors";
    }
    double p99 = result.spread(system, Round::p99Millis).median();
    double throughput = result.spread(system, Round::throughput).median();
    return result.comparesLatency()
        ? String.format(Locale.ROOT, "%.2f (%.1f ms)", length.median(), p99)
        : String.format(Locale.ROOT, "%.2f (%,.0f ops/s)", length.median(), throughput);
  }

  private static Spread length(Comparison result, Contender system) {
    double fastest =
        result.systems().stream()
            .mapToDouble(other -> result.spread(other, Round::throughput).median())
            .reduce(0, Math::max);
    return result
        .ratio(system)
        .orElseGet(() -> result.spread(system, round -> round.throughput() / fastest));
  }

  private void axis(int top) {
    line(x(1), top - GAP, x(1), y, "stroke=\"#222\" stroke-dasharray=\"3 3\"");
    line(x(0), y, x(scale), y, "stroke=\"#222\"");
    for (int i = 0; i * TICK <= scale; i++) {
      text(x(i * TICK), "text-anchor=\"middle\"", String.format(Locale.ROOT, "%.2f", i * TICK));
    }
    y += LINE;
  }

  private int x(double ratio) {
    return BARS_LEFT + (int) Math.round(BARS_WIDTH * Math.min(ratio, scale) / scale);
  }

  private void bar(int left, int width, Contender system) {
    String colour =
        switch (system) {
          case STOCK_PLAIN -> "#d9d9d9";
          case STOCK_JDK -> "#b3b3b3";
          case STOCK_OPENSSL -> "#8c8c8c";
          case CONTROL -> "#cdbf9e";
          case SOFTWARE -> "#3d8fd1";
          case STOCK_TUNED -> "#595959";
          case WITNESS -> "#a85400";
          case PROXY -> "#8a6fc2";
          case MODELLED -> "#e69f00";
          case AUDITED -> "#c2577f";
          case COVER_4 -> "#b5d97a";
          case COVER_16 -> "#7fb03a";
          case COVER_64 -> "#4d7317";
          case NITRO_SIM -> "#b5651d";
          case SGX_SIM -> "#2bb08a";
        };
    draw(
        "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\"/>",
        left, y + 1, width, LINE - 2, colour);
  }

  private void line(int x1, int y1, int x2, int y2, String style) {
    draw("<line x1=\"%d\" y1=\"%d\" x2=\"%d\" y2=\"%d\" %s/>", x1, y1, x2, y2, style);
  }

  private void text(int left, String style, String words) {
    String escaped = words.replace("&", "&amp;").replace("<", "&lt;");
    draw("<text x=\"%d\" y=\"%d\" %s>%s</text>", left, y + LINE - 3, style, escaped);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be one more dependency.
  private void draw(String element, Object... values) {
    body.append(String.format(Locale.ROOT, element, values)).append('\n');
  }
}
