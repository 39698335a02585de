package org.securekeeper.bench;

import java.util.List;
import java.util.stream.Stream;
import org.securekeeper.admin.CommandException;
import org.securekeeper.enclave.Backend;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;

/** The options that choose what is measured. */
final class PlanOptions {
  private static final int MAX_NODES = 10_000_000;
  private static final int MAX_REPLICAS = 7;
  private static final int FOOTPRINT_NODES = 100_000;

  @Option(
      names = "--systems",
      split = ",",
      paramLabel = "SYSTEM",
      description = "For every row: ${COMPLETION-CANDIDATES}.")
  private List<Contender> systems = List.of();

  @Option(
      names = "--workloads",
      split = ",",
      paramLabel = "WORKLOAD",
      description = "${COMPLETION-CANDIDATES}. Default: mix.")
  private List<Workload> workloads = List.of();

  @Option(
      names = "--clients",
      split = ",",
      paramLabel = "CLIENTS",
      converter = ClientsConverter.class,
      description = "COUNT, COUNTxDEPTH, sync (300x1) or pipelined (5x200). Default: by workload.")
  private List<Clients> clients = List.of();

  @Option(
      names = "--payloads",
      split = ",",
      paramLabel = "BYTES",
      description = "Bytes in a node. Default: 1024.")
  private List<Integer> payloads = List.of();

  @Option(
      names = "--nodes",
      split = ",",
      paramLabel = "N",
      description = "Nodes or YCSB records to choose from. Default: 1000.")
  private List<Integer> nodes = List.of();

  @Option(names = "--replicas", split = ",", paramLabel = "N", description = "Default: 1.")
  private List<Integer> replicas = List.of();

  Plan plan(boolean quick) {
    Plan plan;
    if (Stream.of(workloads, clients, payloads, nodes, replicas).allMatch(List::isEmpty)) {
      plan = quick ? Plan.quick() : Plan.standard();
    } else {
      plan =
          Plan.product(
              workloads.isEmpty() ? List.of(Workload.MIX) : workloads,
              clients,
              payloads(),
              nodes(Row.USUAL_NODES),
              within("--replicas", replicas, 1, MAX_REPLICAS, 1));
    }
    return withSystems(plan);
  }

  Plan footprintPlan() {
    if (!Stream.of(workloads, clients, replicas).allMatch(List::isEmpty)) {
      throw new CommandException("--footprint goes with --systems, --payloads and --nodes only.");
    }
    Plan plan =
        Plan.product(
            List.of(Workload.GET), List.of(), payloads(), nodes(FOOTPRINT_NODES), List.of(1));
    plan.useOnly(List.of(Contender.STOCK_OPENSSL, Contender.SOFTWARE));
    return withSystems(plan);
  }

  private Plan withSystems(Plan plan) {
    if (!systems.isEmpty()) {
      plan.useOnly(systems);
    }
    if (systems.contains(Contender.SGX_SIM)) {
      Backend.SGX_SIM.requireAvailable();
    }
    return plan;
  }

  private List<Integer> payloads() {
    return within("--payloads", payloads, 0, Tree.MAX_PAYLOAD, Row.USUAL_PAYLOAD);
  }

  private List<Integer> nodes(int usual) {
    // YCSB's skewed choice of a record needs at least two.
    return within("--nodes", nodes, 10, MAX_NODES, usual);
  }

  private static List<Integer> within(
      String option, List<Integer> values, int least, int most, int usual) {
    if (values.stream().anyMatch(value -> value < least || value > most)) {
      throw new CommandException(option + " takes numbers from " + least + " to " + most + ".");
    }
    return values.isEmpty() ? List.of(usual) : values;
  }

  static final class ClientsConverter implements ITypeConverter<Clients> {
    @Override
    public Clients convert(String text) {
      return Clients.parse(text);
    }
  }
}
