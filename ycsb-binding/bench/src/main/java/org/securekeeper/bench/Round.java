package org.securekeeper.bench;

/** One measurement of one system. The CPU times are user plus system, over all threads. */
record Round(
    long operations,
    long errors,
    double seconds,
    double p50Millis,
    double p99Millis,
    double serverCpuSeconds,
    double generatorCpuSeconds) {

  double throughput() {
    return operations / seconds;
  }

  double serverMicrosPerOperation() {
    return serverCpuSeconds * 1e6 / operations;
  }

  double generatorMicrosPerOperation() {
    return generatorCpuSeconds * 1e6 / operations;
  }
}
