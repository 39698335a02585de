package org.securekeeper.admin.backup;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.offline.BackupFile;
import org.securekeeper.admin.offline.Rebuilding;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.admin.owner.ReplicaLink;
import org.securekeeper.server.provision.Endpoint;
import org.securekeeper.server.provision.Transfer;

/** Brings a whole cluster back from a backup, on replicas that run with empty data folders. */
public final class Rebuild implements AutoCloseable {
  private static final int PIECE = 256 << 10;

  /**
   * What was restored, and where.
   *
   * @param zxid the one that the cluster goes on from; 0 if nothing was written
   */
  public record Outcome(Backup.Summary backup, List<String> replicas, long zxid) {}

  private interface Step {
    void on(ReplicaLink link) throws IOException;
  }

  private final Map<String, ReplicaLink> links = new LinkedHashMap<>();

  private Rebuild() {}

  /**
   * Nothing changes before the file has passed its check, and every replica has the data on its
   * disk. Returns once the cluster serves, which with the ledger takes the attestation service.
   *
   * @param servers null for those of the roster
   * @param write false to only check the file and the replicas
   * @param patience how long the replicas get to listen, and then to serve
   */
  public static Outcome run(
      OwnerFolder owner,
      @Nullable String servers,
      Path file,
      boolean write,
      Duration patience,
      Consumer<String> findings,
      Consumer<String> progress)
      throws IOException, InterruptedException {
    OwnerState state = owner.read();
    Outcome outcome;
    String dialled;
    try (BackupFile backup = BackupFile.open(state, file);
        Rebuilding data = new Rebuilding(owner, backup, findings, progress);
        Rebuild hosts = new Rebuild()) {
      dialled = hosts.dial(owner, servers, patience, progress);
      hosts.each(link -> link.ask(Transfer.RESTORE));
      List<String> names = List.copyOf(hosts.links.keySet());
      if (!write) {
        return new Outcome(Backup.Summary.of(backup), names, 0);
      }
      data.write(hosts::file);
      hosts.each(link -> link.out.writeUTF(""));
      hosts.each(link -> link.out.flush());
      hosts.each(ReplicaLink::awaitAgreement);
      outcome = new Outcome(Backup.Summary.of(backup), names, data.commit());
      hosts.each(link -> link.ask(Transfer.START));
    }
    progress.accept("The replicas have the data, and start on it.");
    awaitService(state, dialled, outcome.zxid, patience);
    return outcome;
  }

  @Override
  public void close() throws IOException {
    for (ReplicaLink link : links.values()) {
      link.close();
    }
    links.clear();
  }

  /** Returns the connect string that has worked. */
  private String dial(
      OwnerFolder owner, @Nullable String servers, Duration patience, Consumer<String> progress)
      throws IOException, InterruptedException {
    long deadline = System.nanoTime() + patience.toNanos();
    OwnerState state = owner.read();
    String addresses;
    // All at once, since a replica does not keep a link open while the others start.
    for (boolean first = true; ; first = false) {
      // A replica reports its port only once it listens.
      addresses = servers != null ? servers : Servers.ofRoster(owner);
      String obstacle = dialAll(state, Servers.parse(addresses));
      if (obstacle == null) {
        break;
      } else if (System.nanoTime() - deadline > 0) {
        throw new CommandException(
            "Cannot reach %s, and nothing was changed. Start that replica, or name the others with --servers."
                .formatted(obstacle));
      } else if (first) {
        progress.accept("Waiting for " + obstacle);
      }
      close();
      Thread.sleep(500);
    }
    // The rest would elect a leader among themselves.
    if (2 * links.size() <= state.roster().names().size()) {
      throw new CommandException(
          "A restore needs most of the roster's replicas, and --servers has only %s. Name more."
              .formatted(String.join(", ", links.keySet())));
    }
    return addresses;
  }

  /** Returns the first address that fails, with the reason, or null. */
  private @Nullable String dialAll(OwnerState state, List<Endpoint> addresses) {
    for (Endpoint address : addresses) {
      try {
        ReplicaLink link = ReplicaLink.dial(state, address);
        if (links.putIfAbsent(link.name(), link) != null) {
          link.close();
        }
      } catch (IOException e) {
        return "%s (%s)".formatted(address, Servers.why(e));
      }
    }
    return null;
  }

  /** Every replica gets the same bytes, or ZooKeeper would take them for diverged. */
  private OutputStream file(String name) {
    each(link -> link.out.writeUTF(name));
    OutputStream pieces =
        new OutputStream() {
          private boolean closed;

          @Override
          public void write(int one) {
            write(new byte[] {(byte) one}, 0, 1);
          }

          @Override
          public void write(byte[] bytes, int offset, int length) {
            for (int done = 0; done < length; done += PIECE) {
              int from = offset + done;
              int count = Math.min(PIECE, length - done);
              each(link -> link.out.writeInt(count));
              each(link -> link.out.write(bytes, from, count));
            }
          }

          @Override
          public void close() {
            if (!closed) {
              closed = true;
              each(link -> link.out.writeInt(0));
            }
          }
        };
    return new BufferedOutputStream(pieces, PIECE);
  }

  private void each(Step step) {
    for (ReplicaLink link : links.values()) {
      try {
        step.on(link);
      } catch (IOException e) {
        throw new CommandException(
            "Cannot restore on %s: %s. You may repeat the command."
                .formatted(link.name(), Servers.why(e)),
            e);
      }
    }
  }

  /** A replica without the ledger serves its empty tree until it has stopped. */
  private static void awaitService(OwnerState state, String servers, long zxid, Duration patience)
      throws IOException, InterruptedException {
    long deadline = System.nanoTime() + patience.toNanos();
    do {
      try (LiveTree tree = LiveTree.connect(state, servers)) {
        tree.catchUp();
        if (tree.lastZxid() > zxid) {
          return;
        }
      } catch (CommandException notYet) {
        // The replicas are still loading.
      }
      Thread.sleep(200);
    } while (System.nanoTime() - deadline < 0);
    throw new CommandException(
        "The data is restored, but no replica serves it yet. Make sure that 'securekeeper attest' runs, and watch 'securekeeper status'.");
  }
}
