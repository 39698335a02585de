package org.securekeeper.bench;

import java.util.Locale;

/**
 * The conditions of one comparison.
 *
 * @param payload bytes in a node
 * @param nodes how many nodes the reads and overwrites choose from
 */
record Row(Workload workload, Clients clients, int payload, int nodes, int replicas) {
  static final int USUAL_PAYLOAD = 1024;
  static final int USUAL_NODES = 1000;

  static Row usual(Workload workload) {
    return new Row(workload, workload.usualClients().get(0), USUAL_PAYLOAD, USUAL_NODES, 1);
  }

  Row with(Workload other) {
    return new Row(other, clients, payload, nodes, replicas);
  }

  Row with(Clients other) {
    return new Row(workload, other, payload, nodes, replicas);
  }

  Row withReplicas(int other) {
    return new Row(workload, clients, payload, nodes, other);
  }

  /** Leaves out what is usual. */
  @Override
  public String toString() {
    return workload
        + " "
        + clients
        + (payload == USUAL_PAYLOAD ? "" : String.format(Locale.ROOT, ", %,d B", payload))
        + (nodes == USUAL_NODES ? "" : String.format(Locale.ROOT, ", %,d nodes", nodes))
        + (replicas == 1 ? "" : ", " + replicas + " replicas");
  }
}
