package org.securekeeper.admin.backup;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.OwnerClient;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.base.PrivateFiles;

/** The running cluster, as its owner's own client sees it. */
final class LiveTree implements AutoCloseable {
  /** How many nodes are asked for at once. */
  static final int WINDOW = 100;

  private static final int SESSION_MILLIS = 30_000;
  private static final int CONNECT_SECONDS = 20;
  private static final int ATTEMPTS = 10;

  record Found(Node node, Stat stat) {}

  interface Read<T> {
    T run() throws KeeperException, InterruptedException;
  }

  final ZooKeeper client;
  private final Path store;

  private LiveTree(ZooKeeper client, Path store) {
    this.client = client;
    this.store = store;
  }

  static LiveTree connect(OwnerState state, String servers)
      throws IOException, InterruptedException {
    if (servers.contains("/")) {
      throw new CommandException("--servers takes no chroot. Give host:port pairs only.");
    }
    // ZooKeeper's client reads its key from a file. The password never leaves this process.
    String password = UUID.randomUUID().toString();
    Path store = Files.createTempFile("securekeeper-", ".p12");
    store.toFile().deleteOnExit();
    PrivateFiles.write(store, ByteBuffer.wrap(OwnerClient.newStore(state, password.toCharArray())));
    CountDownLatch connected = new CountDownLatch(1);
    LiveTree tree;
    try {
      ZooKeeper client =
          new ZooKeeper(
              servers,
              SESSION_MILLIS,
              event -> {
                if (event.getState() == KeeperState.SyncConnected) {
                  connected.countDown();
                }
              },
              config(store, password));
      tree = new LiveTree(client, store);
    } catch (IllegalArgumentException e) {
      throw new CommandException("Cannot use --servers. Give it as host:port,host:port.", e);
    }
    if (!connected.await(CONNECT_SECONDS, TimeUnit.SECONDS)) {
      tree.close();
      throw new CommandException(
          "No session from %s in %d s. Check --servers, and 'securekeeper status --check'."
              .formatted(servers, CONNECT_SECONDS));
    }
    return tree;
  }

  /** Each node's state, or nothing for one that is not there. */
  List<Optional<Found>> fetch(List<String> paths) throws InterruptedException {
    return retrying(
        () -> {
          List<CompletableFuture<Optional<Found>>> answers = paths.stream().map(this::ask).toList();
          List<Optional<Found>> found = new ArrayList<>();
          for (CompletableFuture<Optional<Found>> answer : answers) {
            found.add(await(answer));
          }
          return found;
        });
  }

  List<String> children(String path) throws InterruptedException {
    return retrying(
        () -> {
          try {
            return client.getChildren(path, false);
          } catch (KeeperException.NoNodeException e) {
            return List.of();
          }
        });
  }

  /** So that every write that was acknowledged before now is seen. */
  void catchUp() throws InterruptedException {
    retrying(
        () -> {
          client.sync("/");
          return true;
        });
  }

  /** ZooKeeper shows twice the number of creates, less the number of children. */
  static int counter(Stat stat) {
    return (stat.getCversion() + stat.getNumChildren()) >>> 1;
  }

  static <T> T await(CompletableFuture<T> answer) throws KeeperException, InterruptedException {
    try {
      return answer.get();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof KeeperException refusal) {
        throw refusal;
      }
      throw new IllegalStateException(e);
    }
  }

  static CommandException failure(KeeperException e) {
    String remedy =
        switch (e.code()) {
          case DATAINCONSISTENCY ->
              "That node is damaged: overwrite or delete it, or try another replica";
          case NOAUTH -> "Upgrade SecureKeeper on every replica";
          default -> "Repeat the command";
        };
    return new CommandException(
        "The cluster answered: %s. %s.".formatted(e.getMessage(), remedy), e);
  }

  @Override
  public void close() throws IOException {
    try {
      client.close();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      Files.deleteIfExists(store);
    }
  }

  private CompletableFuture<Optional<Found>> ask(String path) {
    CompletableFuture<Optional<List<ACL>>> acl = new CompletableFuture<>();
    CompletableFuture<Optional<Found>> value = new CompletableFuture<>();
    client.getACL(
        path, null, (code, at, context, list, stat) -> settle(acl, code, path, list), null);
    client.getData(
        path,
        false,
        (code, at, context, data, stat) ->
            settle(
                value,
                code,
                path,
                stat == null ? null : new Found(new Node(path, data, List.of(), 0), stat)),
        null);
    return value.thenCombine(
        acl,
        (found, list) ->
            found.flatMap(
                it ->
                    list.map(
                        entries ->
                            new Found(
                                new Node(path, it.node().data(), entries, counter(it.stat())),
                                it.stat()))));
  }

  private static <T> void settle(
      CompletableFuture<Optional<T>> answer, int code, String path, @Nullable T value) {
    if (code == Code.OK.intValue() || code == Code.NONODE.intValue()) {
      answer.complete(Optional.ofNullable(value));
    } else {
      answer.completeExceptionally(refusal(code, path));
    }
  }

  /** A callback that threw would leave its caller waiting, and the host chooses the number. */
  static KeeperException refusal(int code, String path) {
    try {
      return KeeperException.create(Code.get(code), path);
    } catch (RuntimeException unknown) {
      return KeeperException.create(Code.SYSTEMERROR, path);
    }
  }

  private static <T> T retrying(Read<T> read) throws InterruptedException {
    for (int attempt = 1; ; attempt++) {
      try {
        return read.run();
      } catch (KeeperException e) {
        if (e.code() != Code.CONNECTIONLOSS || attempt == ATTEMPTS) {
          throw failure(e);
        }
      }
    }
  }

  private static ZKClientConfig config(Path store, String password) {
    ZKClientConfig config = new ZKClientConfig();
    config.setProperty(ZKClientConfig.SECURE_CLIENT, "true");
    config.setProperty(ZKClientConfig.ENABLE_CLIENT_SASL_KEY, "false");
    config.setProperty(
        ZKClientConfig.ZOOKEEPER_CLIENT_CNXN_SOCKET, "org.apache.zookeeper.ClientCnxnSocketNetty");
    config.setProperty(ZKClientConfig.JUTE_MAXBUFFER, Integer.toString(64 << 20));
    for (String kind : List.of("zookeeper.ssl.keyStore.", "zookeeper.ssl.trustStore.")) {
      config.setProperty(kind + "location", store.toString());
      config.setProperty(kind + "type", "PKCS12");
      config.setProperty(kind + "password", password);
    }
    return config;
  }
}
