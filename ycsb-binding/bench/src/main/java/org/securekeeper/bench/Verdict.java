package org.securekeeper.bench;

import static org.securekeeper.bench.Contender.LEDGER;
import static org.securekeeper.bench.Contender.MODELLED;
import static org.securekeeper.bench.Contender.SGX_SIM;
import static org.securekeeper.bench.Contender.SOFTWARE;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A speed target beside the ratio that was measured for it. */
record Verdict(String target, Contender system, double ratio, boolean atMost, double bound) {
  static final int LEAST_ROUNDS = 5;

  boolean met() {
    return atMost ? ratio <= bound : ratio >= bound;
  }

  /** Judges the targets whose rows ran with both TLS providers, enough rounds and no error. */
  static List<Verdict> on(List<Comparison> results) {
    Judge judge = new Judge(results.stream().filter(Verdict::counts).toList(), new ArrayList<>());
    judge.row(Plan.PIPELINED, SOFTWARE, 1.4);
    for (Row row : List.of(Plan.SYNC, Plan.FEW_SYNC)) {
      judge.row(row, SOFTWARE, 1.3);
      judge.row(row, MODELLED, 1.0);
      judge.row(row, Contender.SHARED_MODELLED, 1.2);
    }
    Workload.YCSB.forEach(workload -> judge.row(Row.usual(workload), SOFTWARE, 1.1));
    for (Workload workload : Workload.SINGLE_OPERATIONS) {
      boolean stores =
          List.of(Workload.SET, Workload.CREATE, Workload.SEQUENTIAL).contains(workload);
      judge.row(Row.usual(workload), SOFTWARE, stores ? 1.1 : 0.9);
      judge.row(Row.usual(workload).with(Clients.SYNC), SOFTWARE, 0.9);
    }
    judge.row(Plan.PIPELINED, MODELLED, 0.95);
    judge.row(Plan.PIPELINED, LEDGER, 1.0);
    judge.row(Plan.SYNC, LEDGER, 0.85);
    judge.row(Row.usual(Workload.LATENCY), SOFTWARE, 0.8);
    judge.row(Row.usual(Workload.SESSIONS), SGX_SIM, 1.0);
    judge.scaling("1,000 clients against 100", Plan.MANY_CLIENTS, Plan.FEW_CLIENTS);
    judge.scaling("1,000,000 nodes against 100,000", Plan.MANY_NODES, Plan.FEW_NODES);
    return judge.verdicts;
  }

  private static boolean counts(Comparison result) {
    return result.errors() == 0
        && result.systems().containsAll(List.of(Contender.STOCK_JDK, Contender.STOCK_OPENSSL))
        && result.of(Contender.STOCK_JDK).size() >= LEAST_ROUNDS;
  }

  private record Judge(List<Comparison> results, List<Verdict> verdicts) {
    void row(Row row, Contender system, double bound) {
      boolean atMost = row.workload() == Workload.LATENCY;
      ratio(row, system)
          .ifPresent(r -> verdicts.add(new Verdict(row.toString(), system, r, atMost, bound)));
    }

    /** Throughput falls no more than stock's does exactly when the ratio to stock does not fall. */
    void scaling(String target, Row large, Row small) {
      ratio(large, SOFTWARE)
          .flatMap(after -> ratio(small, SOFTWARE).map(before -> after / before))
          .ifPresent(r -> verdicts.add(new Verdict(target, SOFTWARE, r, false, 1.0)));
    }

    private Optional<Double> ratio(Row row, Contender system) {
      return results.stream()
          .filter(result -> result.row().equals(row))
          .findFirst()
          .flatMap(result -> result.ratio(system))
          .map(Spread::median);
    }
  }
}
