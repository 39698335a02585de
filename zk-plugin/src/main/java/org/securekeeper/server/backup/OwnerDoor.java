package org.securekeeper.server.backup;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.AttributeKey;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;
import org.apache.jute.BinaryOutputArchive;
import org.apache.jute.OutputArchive;
import org.apache.zookeeper.server.HookedCnxnFactory;
import org.apache.zookeeper.server.HookedDatabase;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.keys.ServiceTls;
import org.securekeeper.server.ledger.Ledger;
import org.securekeeper.server.provision.Enrolment;
import org.securekeeper.server.provision.Transfer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves the links that the owner dials to the client port. The replica is their TLS client, so the
 * two know each other just as at the attestation service, and a stranger gets no byte of the data.
 */
public final class OwnerDoor {
  private static final Logger LOG = LoggerFactory.getLogger(OwnerDoor.class);
  private static final int BUFFER = 256 << 10;
  private static final AttributeKey<Boolean> OWNERS = AttributeKey.valueOf("securekeeper-owner");

  /** Completes when a restore is on the disk. Whoever listens must stop the server. */
  public final CompletableFuture<Boolean> restored = new CompletableFuture<>();

  private final Enrolment enrolment;
  private final HookedDatabase database;
  private final Ledger ledger;
  private final DataFiles files;
  private final Semaphore restoring = new Semaphore(1);
  private @Nullable SslContext tls;

  public OwnerDoor(Enrolment enrolment, Ledger ledger, DataFiles files) {
    this.enrolment = enrolment;
    this.database = ledger.database();
    this.ledger = ledger;
    this.files = files;
  }

  public static boolean isOwners(Channel channel) {
    return channel.hasAttr(OWNERS);
  }

  /** Whether a restore has stopped the server. If so, this returns once that stop is over. */
  public boolean awaitStop() {
    if (restored.isDone()) {
      restoring.acquireUninterruptibly();
    }
    return restored.isDone();
  }

  /** Takes the place of the handler that has read {@link Transfer#MAGIC}. */
  public void takeOver(ChannelHandlerContext context) throws SSLException {
    Channel channel = context.channel();
    SslHandler handler = tls().newHandler(channel.alloc());
    ChannelStreams streams = new ChannelStreams(channel);
    channel.config().setAutoRead(false);
    context.pipeline().addAfter(context.name(), "owner", streams);
    context.pipeline().replace(context.name(), "owner-tls", handler);
    handler
        .handshakeFuture()
        .addListener(
            handshake -> {
              if (handshake.isSuccess()) {
                Thread thread = new Thread(() -> serve(channel, streams), "securekeeper-transfer");
                thread.setDaemon(true);
                thread.start();
              }
            });
  }

  private synchronized SslContext tls() throws SSLException {
    if (tls == null) {
      tls = ServiceTls.of(enrolment);
    }
    return tls;
  }

  private void serve(Channel channel, ChannelStreams streams) {
    DataInputStream in = new DataInputStream(streams.in);
    DataOutputStream out = new DataOutputStream(new BufferedOutputStream(streams.out, BUFFER));
    try {
      // The service has the same certificate and never speaks first, so a relay to it gets nothing.
      if (in.readInt() != Transfer.MAGIC) {
        return;
      }
      channel.attr(OWNERS).set(true);
      HookedCnxnFactory.disown(channel);
      out.writeUTF(enrolment.replica());
      out.flush();
      streams.send(Unpooled.wrappedBuffer(enrolment.credential()));
      switch (in.read()) {
        case Transfer.BACKUP -> backUp(out);
        case Transfer.RESTORE -> restore(in, out);
        default -> {}
      }
    } catch (IOException | InterruptedException | RuntimeException e) {
      LOG.warn("A transfer with the owner at {} failed: {}", channel.remoteAddress(), e.toString());
    } finally {
      var unused = channel.close();
    }
  }

  private void backUp(DataOutputStream out) throws IOException, InterruptedException {
    try (StillTree tree = new StillTree(database)) {
      long zxid = sendLedger(tree, out);
      OutputArchive archive = new BinaryOutputArchive(out);
      Brake brake = new Brake(database::getDataTreeLastProcessedZxid, System.nanoTime());
      tree.walk(
          zxid,
          node -> {
            out.writeBoolean(true);
            node.write(archive);
            TimeUnit.NANOSECONDS.sleep(brake.pauseAfter(node, System.nanoTime()));
          });
      out.writeBoolean(false);
      out.flush();
      LOG.info("The owner has taken a backup at zxid 0x{}", Long.toHexString(zxid));
    }
  }

  /** Returns the zxid at which the tree must follow. */
  private long sendLedger(StillTree tree, DataOutputStream out)
      throws IOException, InterruptedException {
    if (ledger.report().isEmpty()) {
      out.writeUTF("");
      out.writeLong(tree.start());
      out.writeBoolean(false);
      return tree.start();
    }
    Path export = null;
    try {
      long zxid;
      try {
        export = files.scratchFile();
        zxid = exportFrom(tree.start(), export);
      } catch (IOException e) {
        throw refuse(out, e);
      }
      out.writeUTF("");
      out.writeLong(zxid);
      out.writeBoolean(true);
      Files.copy(export, out);
      return zxid;
    } finally {
      if (export != null) {
        Files.deleteIfExists(export);
      }
    }
  }

  /** The ledger commits a moment after the tree has applied. */
  private long exportFrom(long zxid, Path file) throws IOException, InterruptedException {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(Transfer.PATIENCE_SECONDS / 4);
    while (ledger.statement().filter(it -> it.committed().zxid() >= zxid).isEmpty()) {
      if (System.nanoTime() - deadline > 0) {
        throw new IOException("its ledger commits nothing");
      }
      Thread.sleep(10);
    }
    return ledger.exportTo(file);
  }

  private void restore(DataInputStream in, DataOutputStream out)
      throws IOException, InterruptedException {
    if (restored.isDone() || !restoring.tryAcquire(5, TimeUnit.SECONDS)) {
      throw refuse(out, new IOException("another restore is under way"));
    }
    boolean committed = false;
    try {
      requireEmpty(out);
      agree(out);
      files.receive(in);
      requireEmpty(out);
      agree(out);
      if (in.read() == Transfer.START) {
        files.commit();
        committed = true;
        LOG.info("The owner has restored a backup, and the server starts again on it");
        agree(out);
      }
    } finally {
      try {
        if (committed) {
          restored.complete(true);
        } else {
          files.discard();
        }
      } finally {
        restoring.release();
      }
    }
  }

  private void requireEmpty(DataOutputStream out) throws IOException {
    boolean empty =
        database.betweenTransactions(
            () -> List.of("zookeeper").containsAll(database.getNode("").getChildren()));
    if (!empty && !files.isUnusedRestore()) {
      throw refuse(
          out, new IOException("it holds data. Stop it, empty its data folders, and start it"));
    }
  }

  private static void agree(DataOutputStream out) throws IOException {
    out.writeUTF("");
    out.flush();
  }

  private static IOException refuse(DataOutputStream out, IOException why) throws IOException {
    out.writeUTF(String.valueOf(why.getMessage()));
    out.flush();
    return why;
  }
}
