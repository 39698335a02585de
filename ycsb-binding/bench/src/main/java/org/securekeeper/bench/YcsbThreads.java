package org.securekeeper.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import org.securekeeper.admin.CommandException;
import org.securekeeper.ycsb.ZooKeeperBinding;
import site.ycsb.DBException;

/** YCSB's client threads for one system, each with a session of ZooKeeper's own client. */
final class YcsbThreads implements AutoCloseable {
  private final List<ZooKeeperBinding> bindings = new ArrayList<>();
  private final ExecutorService threads;

  YcsbThreads(int count, Properties connection) {
    threads = Executors.newFixedThreadPool(count);
    for (int i = 0; i < count; i++) {
      bindings.add(new ZooKeeperBinding());
      bindings.get(i).setProperties(connection);
    }
    try {
      onEach(YcsbThreads::connect);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  private static ZooKeeperBinding connect(ZooKeeperBinding binding) {
    try {
      binding.init();
      return binding;
    } catch (DBException e) {
      throw new CommandException("YCSB cannot connect: " + e.getMessage(), e);
    }
  }

  int count() {
    return bindings.size();
  }

  /** Runs {@code task} on all threads at once, and waits for them all. */
  <T> List<T> onEach(Function<ZooKeeperBinding, T> task) {
    List<CompletableFuture<T>> started =
        bindings.stream()
            .map(binding -> CompletableFuture.supplyAsync(() -> task.apply(binding), threads))
            .toList();
    try {
      CompletableFuture.allOf(started.toArray(CompletableFuture<?>[]::new)).join();
      return started.stream().map(CompletableFuture::join).toList();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }

  @Override
  public void close() {
    onEach(
        binding -> {
          binding.cleanup();
          return binding;
        });
    threads.shutdown();
  }
}
