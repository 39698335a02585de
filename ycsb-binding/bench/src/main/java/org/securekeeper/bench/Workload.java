package org.securekeeper.bench;

import java.util.List;
import java.util.Locale;

/** What the clients do. */
enum Workload {
  /** 70% get, 30% set. */
  MIX,
  GET,
  SET,
  LIST,
  CREATE,
  SEQUENTIAL,
  DELETE,
  YCSB_A,
  YCSB_B,
  YCSB_C,
  YCSB_D,
  YCSB_F,
  /** The mix, paced at half of what stock over TLS reaches with the same clients. */
  LATENCY,
  SESSIONS;

  static final List<Workload> SINGLE_OPERATIONS =
      List.of(GET, SET, LIST, CREATE, SEQUENTIAL, DELETE);
  static final List<Workload> YCSB = List.of(YCSB_A, YCSB_B, YCSB_C, YCSB_D, YCSB_F);

  List<Clients> usualClients() {
    return switch (this) {
      case MIX -> List.of(Clients.PIPELINED, Clients.SYNC);
      case GET, SET, LIST, CREATE, SEQUENTIAL, DELETE -> List.of(Clients.PIPELINED);
      case YCSB_A, YCSB_B, YCSB_C, YCSB_D, YCSB_F -> List.of(new Clients(35, 1));
      case LATENCY -> List.of(Clients.SYNC);
      case SESSIONS -> List.of(new Clients(16, 1));
    };
  }

  boolean canPipeline() {
    return this == MIX || SINGLE_OPERATIONS.contains(this);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
