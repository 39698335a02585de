package org.securekeeper.bench;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonNull;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import com.google.gson.JsonSerializer;
import java.util.List;
import java.util.function.ToDoubleFunction;

/** The results for programs, with every round. */
final class JsonReport {
  private static final int FORMAT = 2;

  /** A round without one good operation has no cost per operation, and JSON has no infinity. */
  private static final JsonSerializer<Double> FINITE =
      (value, type, context) ->
          Double.isFinite(value) ? new JsonPrimitive(value) : JsonNull.INSTANCE;

  private static final Gson GSON =
      new GsonBuilder()
          .registerTypeAdapter(double.class, FINITE)
          .registerTypeAdapter(Double.class, FINITE)
          .serializeNulls()
          .setPrettyPrinting()
          .create();

  private JsonReport() {}

  static String of(Report report) {
    JsonObject root = new JsonObject();
    root.addProperty("format", FORMAT);
    root.add("machine", GSON.toJsonTree(report.machine()));
    root.addProperty("roundSeconds", report.method().roundLength().toMillis() / 1000.0);
    root.addProperty("warmUpSeconds", report.method().warmUp().toMillis() / 1000.0);
    root.add("jvmFlags", GSON.toJsonTree(report.method().jvmFlags()));
    root.addProperty("cipherSuite", CommonTls.SUITE);
    JsonArray rows = new JsonArray();
    report.results().forEach(result -> rows.add(row(result)));
    root.add("rows", rows);
    return GSON.toJson(root) + "\n";
  }

  private static JsonObject row(Comparison result) {
    Row row = result.row();
    JsonObject json = new JsonObject();
    json.addProperty("workload", row.workload().toString());
    json.addProperty("clients", row.clients().count());
    json.addProperty("depth", row.clients().depth());
    json.addProperty("payloadBytes", row.payload());
    json.addProperty("nodes", row.nodes());
    json.addProperty("replicas", row.replicas());
    json.addProperty("ratioOf", result.comparesLatency() ? "p99Millis" : "throughput");
    json.addProperty("baseline", result.baseline().map(Contender::toString).orElse(null));
    JsonObject systems = new JsonObject();
    result.systems().forEach(system -> systems.add(system.toString(), system(result, system)));
    json.add("systems", systems);
    return json;
  }

  private static JsonObject system(Comparison result, Contender system) {
    JsonObject json = new JsonObject();
    json.addProperty("description", system.description());
    json.add("ratio", result.ratio(system).map(GSON::toJsonTree).orElse(JsonNull.INSTANCE));
    for (Measure measure : Measure.ALL) {
      json.add(measure.name, GSON.toJsonTree(result.spread(system, measure.value)));
    }
    json.addProperty("errors", result.errors(system));
    json.add("rounds", GSON.toJsonTree(result.of(system)));
    return json;
  }

  private record Measure(String name, ToDoubleFunction<Round> value) {
    static final List<Measure> ALL =
        List.of(
            new Measure("throughput", Round::throughput),
            new Measure("p50Millis", Round::p50Millis),
            new Measure("p99Millis", Round::p99Millis),
            new Measure("serverMicrosPerOperation", Round::serverMicrosPerOperation),
            new Measure("generatorMicrosPerOperation", Round::generatorMicrosPerOperation));
  }
}
