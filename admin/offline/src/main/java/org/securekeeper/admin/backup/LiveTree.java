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
import java.util.function.ToIntBiFunction;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.Watcher.Event.KeeperState;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.offline.Capture;
import org.securekeeper.admin.owner.OwnerClient;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.client.PolicyPaddingConfig;

/** The running cluster, as its owner's own client sees it. */
final class LiveTree implements AutoCloseable {
  /** How many nodes are asked for at once. */
  static final int WINDOW = 100;

  private static final int SESSION_MILLIS = 30_000;
  private static final int CONNECT_SECONDS = 20;
  private static final int ATTEMPTS = 10;

  /**
   * @param damaged whether the value is
   * @param acl empty if it is damaged
   */
  @SuppressWarnings("ArrayRecordComponent") // Its data is compared by content.
  record Found(byte @Nullable [] data, boolean damaged, List<ACL> acl, Stat stat) {
    /** This ACL, and a value that was read after it. A read of something damaged has no Stat. */
    Found with(Found value) {
      return new Found(value.data, value.damaged, acl, acl.isEmpty() ? value.stat : stat);
    }
  }

  interface Read<T> {
    T run() throws KeeperException, InterruptedException;
  }

  private static final class Client extends ZooKeeper {
    Client(String servers, Watcher watcher, ZKClientConfig config) throws IOException {
      super(servers, SESSION_MILLIS, watcher, config);
    }

    long lastZxid() {
      return cnxn.getLastZxid();
    }
  }

  private final Client client;
  private final Path store;
  private final byte[] principal;

  private LiveTree(Client client, Path store, byte[] principal) {
    this.principal = principal;
    this.client = client;
    this.store = store;
  }

  /** For a caller that writes no value. */
  static LiveTree connect(OwnerState state, String servers)
      throws IOException, InterruptedException {
    return connect(state, servers, (path, length) -> 0);
  }

  static LiveTree connect(
      OwnerState state, String servers, ToIntBiFunction<String, Integer> padding)
      throws IOException, InterruptedException {
    Servers.parse(servers);
    // ZooKeeper's client reads its key from a file. The password never leaves this process.
    String password = UUID.randomUUID().toString();
    Path store = Files.createTempFile("securekeeper-", ".p12");
    store.toFile().deleteOnExit();
    PrivateFiles.write(store, ByteBuffer.wrap(OwnerClient.newStore(state, password.toCharArray())));
    CountDownLatch connected = new CountDownLatch(1);
    LiveTree tree;
    try {
      Client client =
          new Client(
              servers,
              event -> {
                if (event.getState() == KeeperState.SyncConnected) {
                  connected.countDown();
                }
              },
              config(store, password, padding));
      tree = new LiveTree(client, store, OwnerClient.principal(state));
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

  /** Each write gives ZooKeeper's code. */
  CompletableFuture<Integer> multi(List<Op> parts) {
    CompletableFuture<Integer> outcome = new CompletableFuture<>();
    client.multi(parts, (code, at, context, results) -> outcome.complete(code), null);
    return outcome;
  }

  CompletableFuture<Integer> set(String path, byte @Nullable [] data, int version) {
    CompletableFuture<Integer> outcome = new CompletableFuture<>();
    client.setData(path, data, version, (code, at, context, stat) -> outcome.complete(code), null);
    return outcome;
  }

  CompletableFuture<Integer> setAcl(String path, List<ACL> acl, int version) {
    CompletableFuture<Integer> outcome = new CompletableFuture<>();
    client.setACL(path, acl, version, (code, at, context, stat) -> outcome.complete(code), null);
    return outcome;
  }

  long lastZxid() {
    return client.lastZxid();
  }

  Capture.Session proof() {
    return new Capture.Session(client.getSessionId(), client.getSessionPasswd(), principal);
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

  private static <T> T await(CompletableFuture<T> answer)
      throws KeeperException, InterruptedException {
    try {
      return answer.get();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof KeeperException refusal) {
        throw refusal;
      }
      throw new IllegalStateException(e);
    }
  }

  private static CommandException failure(KeeperException e) {
    return new CommandException(
        "The cluster answered: %s. Repeat the command.".formatted(e.getMessage()), e);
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
    CompletableFuture<Optional<Found>> acl = new CompletableFuture<>();
    CompletableFuture<Optional<Found>> value = new CompletableFuture<>();
    client.getACL(
        path,
        null,
        (code, at, context, list, stat) ->
            settle(acl, code, path, stat == null ? null : new Found(null, true, list, stat)),
        null);
    client.getData(
        path,
        false,
        (code, at, context, data, stat) ->
            settle(
                value, code, path, stat == null ? null : new Found(data, false, List.of(), stat)),
        null);
    return acl.thenCombine(value, (first, second) -> first.flatMap(it -> second.map(it::with)));
  }

  private static void settle(
      CompletableFuture<Optional<Found>> answer, int code, String path, @Nullable Found found) {
    if (code == Code.DATAINCONSISTENCY.intValue()) {
      Stat anyVersion = new Stat();
      anyVersion.setVersion(-1);
      anyVersion.setAversion(-1);
      answer.complete(Optional.of(new Found(null, true, List.of(), anyVersion)));
    } else if (code == Code.OK.intValue() || code == Code.NONODE.intValue()) {
      answer.complete(Optional.ofNullable(found));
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

  private static ZKClientConfig config(
      Path store, String password, ToIntBiFunction<String, Integer> padding) {
    ZKClientConfig config = new PolicyPaddingConfig(padding);
    config.setProperty(ZKClientConfig.ENABLE_CLIENT_SASL_KEY, "false");
    config.setProperty(ZKClientConfig.JUTE_MAXBUFFER, Integer.toString(64 << 20));
    for (String kind : List.of("zookeeper.ssl.keyStore.", "zookeeper.ssl.trustStore.")) {
      config.setProperty(kind + "location", store.toString());
      config.setProperty(kind + "type", "PKCS12");
      config.setProperty(kind + "password", password);
    }
    return config;
  }
}
