package org.securekeeper.bench;

import static org.securekeeper.bench.Contender.CONTROL;
import static org.securekeeper.bench.Contender.MODELLED;
import static org.securekeeper.bench.Contender.STOCK_JDK;
import static org.securekeeper.bench.Contender.STOCK_OPENSSL;

import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.securekeeper.admin.CommandException;

/** The rows of a run in their order, each with the systems that it compares. */
final class Plan {
  static final Row PIPELINED = Row.usual(Workload.MIX);
  static final Row SYNC = PIPELINED.with(Clients.SYNC);
  static final Row FEW_SYNC = PIPELINED.with(new Clients(64, 1));

  private static final List<Contender> LEAST = List.of(STOCK_JDK, STOCK_OPENSSL, MODELLED);
  private static final List<Contender> USUAL = List.of(STOCK_JDK, STOCK_OPENSSL, CONTROL, MODELLED);

  private final Map<Row, Set<Contender>> rows = new LinkedHashMap<>();

  private Plan() {}

  /** What people run: three replicas, or one, at hardware's cost for each ecall. */
  static Plan standard() {
    Plan plan = new Plan();
    for (int replicas : List.of(3, 1)) {
      for (Row row : List.of(PIPELINED, FEW_SYNC)) {
        plan.add(row.withReplicas(replicas), USUAL);
        plan.add(row.withReplicas(replicas), List.of(Contender.STOCK_TUNED, Contender.WITNESS));
      }
    }
    Workload.YCSB.forEach(workload -> plan.add(Row.usual(workload).withReplicas(3), LEAST));
    return plan;
  }

  static Plan quick() {
    Plan plan = new Plan();
    plan.add(PIPELINED, USUAL);
    plan.add(FEW_SYNC, USUAL);
    return plan;
  }

  /** Every combination. With no {@code clients}, each workload has its usual ones. */
  static Plan product(
      List<Workload> workloads,
      List<Clients> clients,
      List<Integer> payloads,
      List<Integer> nodes,
      List<Integer> replicas) {
    Plan plan = new Plan();
    for (int size : replicas) {
      // A tree only grows, so the small ones go first.
      for (int count : nodes.stream().sorted().toList()) {
        for (int payload : payloads) {
          for (Workload workload : workloads) {
            for (Clients each : clients.isEmpty() ? workload.usualClients() : clients) {
              plan.add(new Row(workload, each, payload, count, size), USUAL);
            }
          }
        }
      }
    }
    return plan;
  }

  private void add(Row row, Collection<Contender> systems) {
    if (row.clients().depth() > 1 && !row.workload().canPipeline()) {
      throw new CommandException(
          row.workload() + " cannot pipeline requests. Give --clients a plain count, such as 35.");
    }
    if (row.workload() == Workload.LATENCY) {
      add(row.with(Workload.MIX), systems); // Finds the peak.
    }
    rows.computeIfAbsent(row, r -> EnumSet.noneOf(Contender.class)).addAll(systems);
  }

  /** Runs every row on these systems in place of its own. */
  void useOnly(Collection<Contender> systems) {
    if (systems.contains(CONTROL) && !systems.contains(STOCK_OPENSSL)) {
      throw new CommandException("control is compared with stock-openssl. Add that to --systems.");
    }
    if (systems.stream().noneMatch(Contender::canBeBaseline)
        && rows().stream().anyMatch(row -> row.workload() == Workload.LATENCY)) {
      throw new CommandException(
          "latency runs at half of stock's peak. Add stock-jdk or stock-openssl to --systems.");
    }
    rows.replaceAll((row, own) -> EnumSet.copyOf(systems));
  }

  List<Row> rows() {
    return List.copyOf(rows.keySet());
  }

  /** The systems that any of these rows compares. */
  List<Contender> systems(List<Row> some) {
    Set<Contender> all = EnumSet.noneOf(Contender.class);
    some.forEach(row -> all.addAll(rows.getOrDefault(row, Set.of())));
    return List.copyOf(all);
  }

  /** Groups of rows that can share their servers. */
  List<List<Row>> stages() {
    Map<Integer, List<Row>> byReplicas = new LinkedHashMap<>();
    rows().forEach(r -> byReplicas.computeIfAbsent(r.replicas(), n -> new ArrayList<>()).add(r));
    return List.copyOf(byReplicas.values());
  }
}
