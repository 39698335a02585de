package org.securekeeper.admin.offline;

import java.io.IOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.offline.CheckpointReader.Located;
import org.securekeeper.admin.offline.OwnersLedger.Match;
import org.securekeeper.server.backup.Znode;

/** Checks one subtree: by itself, against a ledger, or against a checkpoint. */
final class Inspection {
  private final StoredTree state;
  private final Encrypted form;
  private final String top;
  private final @Nullable OwnersLedger ledger;
  private final Consumer<String> findings;
  private int problems;
  private long nodes;
  private boolean provenByCheckpoint;

  /**
   * @param top the stored path of the subtree
   * @param ledger at the tree's zxid
   */
  Inspection(
      StoredTree state,
      Encrypted form,
      String top,
      @Nullable OwnersLedger ledger,
      Consumer<String> findings) {
    this.state = state;
    this.form = form;
    this.top = top;
    this.ledger = ledger;
    this.findings = findings;
  }

  /**
   * Finds nodes that the owner's keys did not make, and those that are not as the ledger has them.
   */
  void authenticate(Progress progress) throws IOException {
    walk(true, progress);
  }

  /** Finds only what the keys cannot show: nodes that are genuine, and yet not the ledger's. */
  void compareWithLedger(Progress progress) throws IOException {
    walk(false, progress);
  }

  private void walk(boolean findsDamage, Progress progress) throws IOException {
    String previous = null;
    for (Znode node : state.subtree(top)) {
      nodes++;
      progress.step();
      // The count of the ledger's nodes proves nothing if one can come twice.
      if (!follows(previous, node.path())) {
        add(
            new Finding(
                Finding.ALTERED, NodePaths.printable(node.path()), "it is out of its place"));
        continue;
      }
      previous = node.path();
      Match match = ledger == null ? Match.SAME : ledger.compare(node);
      if (findsDamage || match != Match.SAME) {
        PlainNode plain = form.open(node);
        if (!plain.damaged()) {
          add(mismatch(match, plain.path()));
        } else if (findsDamage) {
          add(plain.damage());
        }
      }
    }
    long missing = ledger != null && top.equals("/") ? ledger.unmatched() : 0;
    if (missing > 0) {
      add(new Finding(Finding.MISSING, "/", "nodes that only the ledger has: " + missing));
    } else if (nodes == 0 && top.equals("/")) {
      add(new Finding(Finding.MISSING, "/", "there is no root"));
    }
  }

  private boolean follows(@Nullable String previous, String path) {
    return previous == null
        ? path.equals(top)
        : path.startsWith("/")
            && Znode.comparePaths(previous, path) < 0
            && NodePaths.within(previous, NodePaths.parent(path));
  }

  private static @Nullable Finding mismatch(Match match, String path) {
    return switch (match) {
      case SAME -> null;
      case UNKNOWN -> new Finding(Finding.ADDED, path, "the ledger does not have it");
      case OTHER_VALUE -> new Finding(Finding.VERSION, path, "its value is not the ledger's");
      case OTHER_CHILDREN ->
          new Finding(Finding.ALTERED, path, "the ledger gives it another number of children");
      case OTHER_STAT ->
          new Finding(Finding.ALTERED, path, "its Stat, counter or mode is not the ledger's");
    };
  }

  /** Also finds genuine nodes that are missing, added or of another version. */
  void compare(CheckpointReader checkpoint, Progress progress) throws IOException {
    // Both sides are in the same order, so one pass merges them.
    Located signed = nextInSubtree(checkpoint);
    for (Znode node : state.subtree(top)) {
      nodes++;
      while (signed != null && Znode.comparePaths(signed.path(), node.path()) < 0) {
        add(missing(signed));
        signed = nextInSubtree(checkpoint);
      }
      if (signed != null && signed.path().equals(node.path())) {
        add(difference(node, signed.entry()));
        signed = nextInSubtree(checkpoint);
      } else {
        add(added(form.open(node)));
      }
      progress.step();
    }
    // This reads the checkpoint to its end, which checks its signature.
    for (; signed != null; signed = nextInSubtree(checkpoint)) {
      add(missing(signed));
    }
    provenByCheckpoint = true;
  }

  long nodes() {
    return nodes;
  }

  /** How many nodes are wrong. */
  int problems() {
    return problems;
  }

  /** Tells what is wrong with the files, and returns how many things are wrong in all. */
  int finish() {
    // A subtree that matches the signed root is sound, whatever befell the rest of the files.
    boolean filesMatter = top.equals("/") || !provenByCheckpoint || state.hasOrphans();
    for (String fault : state.faults()) {
      findings.accept(Finding.ofFile(filesMatter ? "damaged" : "note", fault));
    }
    return problems + (filesMatter ? state.faults().size() : 0);
  }

  private @Nullable Located nextInSubtree(CheckpointReader checkpoint) {
    Located next = checkpoint.next();
    while (next != null && !NodePaths.within(next.path(), top)) {
      next = checkpoint.next();
    }
    return next;
  }

  private Finding missing(Located signed) {
    return new Finding(Finding.MISSING, form.describe(signed.path()), "only the checkpoint has it");
  }

  private static Finding added(PlainNode node) {
    Finding damage = node.damage();
    String detail = "the checkpoint does not have it";
    return new Finding(
        Finding.ADDED, node.path(), damage == null ? detail : detail + ", and " + damage.detail());
  }

  private @Nullable Finding difference(Znode node, CheckpointEntry signed) throws IOException {
    PlainNode plain = form.open(node);
    if (plain.damage() != null) {
      return plain.damage();
    }
    CheckpointEntry found = CheckpointEntry.of(node);
    if (found.version != signed.version) {
      String detail =
          "it has version %s, the checkpoint %s".formatted(found.version, signed.version);
      return new Finding(Finding.VERSION, plain.path(), detail);
    }
    if (!found.hasValueOf(signed)) {
      // No key vouches for a node that is left plain, so its value need not ever have been genuine.
      String kind = NodePaths.isLeftPlain(plain.path()) ? Finding.ALTERED : Finding.VERSION;
      return new Finding(kind, plain.path(), "its value is not the checkpoint's");
    }
    if (!found.hasStatAndAclOf(signed)) {
      return new Finding(Finding.ALTERED, plain.path(), "its Stat or ACL is not the checkpoint's");
    }
    return null;
  }

  private void add(@Nullable Finding finding) {
    if (finding != null) {
      problems++;
      findings.accept(finding.toString());
    }
  }
}
