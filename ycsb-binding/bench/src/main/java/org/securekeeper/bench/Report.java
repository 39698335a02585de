package org.securekeeper.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;

/** A run so far, and the files that hold it. */
record Report(Machine machine, Method method, List<Comparison> results) {
  static final String JSON = "results.json";
  static final String TABLE = "results.md";
  static final String CHART = "chart.svg";

  List<Contender> systems() {
    return results.stream().flatMap(r -> r.systems().stream()).distinct().sorted().toList();
  }

  /** Replaces each file whole, so a run that is stopped leaves its finished rows. */
  void writeTo(Path folder) throws IOException {
    Map<String, String> files =
        Map.of(JSON, JsonReport.of(this), TABLE, TableReport.of(this), CHART, SvgChart.of(this));
    for (Map.Entry<String, String> file : files.entrySet()) {
      Path draft = Files.writeString(folder.resolve(file.getKey() + ".new"), file.getValue());
      Files.move(draft, folder.resolve(file.getKey()), StandardCopyOption.ATOMIC_MOVE);
    }
  }
}
