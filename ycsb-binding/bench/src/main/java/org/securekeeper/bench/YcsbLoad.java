package org.securekeeper.bench;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.securekeeper.admin.CommandException;
import org.securekeeper.ycsb.ZooKeeperBinding;
import site.ycsb.Client;
import site.ycsb.DB;
import site.ycsb.WorkloadException;
import site.ycsb.measurements.Measurements;
import site.ycsb.workloads.CoreWorkload;

/** One of the shipped workload files, run by YCSB's own workload class through the binding. */
final class YcsbLoad implements Load {
  private final CoreWorkload workload = new CoreWorkload();
  private final YcsbThreads threads;

  static {
    Measurements.setProperties(new Properties()); // CoreWorkload's constructor needs them.
  }

  YcsbLoad(YcsbThreads threads, Row row, String table) {
    this.threads = threads;
    Properties properties = shipped(row.workload());
    int fieldLength = Math.max(CheckedStore.CHECKSUM_BYTES, row.payload() / CheckedStore.FIELDS);
    properties.setProperty(CoreWorkload.TABLENAME_PROPERTY, table);
    properties.setProperty(CoreWorkload.FIELD_COUNT_PROPERTY, String.valueOf(CheckedStore.FIELDS));
    properties.setProperty(CoreWorkload.FIELD_LENGTH_PROPERTY, String.valueOf(fieldLength));
    properties.setProperty(CoreWorkload.DATA_INTEGRITY_PROPERTY, "false");
    properties.setProperty(Client.RECORD_COUNT_PROPERTY, String.valueOf(row.nodes()));
    try {
      workload.init(properties);
    } catch (WorkloadException e) {
      throw new IllegalStateException(e);
    }
    AtomicInteger left = new AtomicInteger(row.nodes());
    if (repeat(() -> left.getAndDecrement() > 0, db -> workload.doInsert(db, null)).errors() > 0) {
      throw new CommandException("YCSB could not load its records.");
    }
  }

  private static Properties shipped(Workload workload) {
    String file = workload.toString().replace("ycsb-", "workload");
    try (InputStream in = ZooKeeperBinding.class.getResourceAsStream(file)) {
      Properties properties = new Properties();
      properties.load(Objects.requireNonNull(in, file));
      return properties;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public Tally run(Duration length) {
    long deadline = System.nanoTime() + length.toNanos();
    return repeat(() -> System.nanoTime() - deadline < 0, db -> workload.doTransaction(db, null));
  }

  private Tally repeat(BooleanSupplier more, Consumer<DB> operation) {
    Tally total = new Tally();
    threads
        .onEach(
            binding -> {
              CheckedStore store = new CheckedStore(binding);
              Tally tally = new Tally();
              while (more.getAsBoolean()) {
                long start = System.nanoTime();
                operation.accept(store);
                tally.add(System.nanoTime() - start, store.wasRight());
              }
              return tally;
            })
        .forEach(total::addAll);
    return total;
  }
}
