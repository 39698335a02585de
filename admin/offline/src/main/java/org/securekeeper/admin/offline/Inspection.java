package org.securekeeper.admin.offline;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.offline.CheckpointReader.Located;

/** Checks one subtree of an encrypted folder, by itself or against a checkpoint. */
final class Inspection {
  private final FolderState state;
  private final Encrypted form;
  private final String top;
  private final List<Finding> findings = new ArrayList<>();
  private boolean provenByCheckpoint;

  /**
   * @param top the stored path of the subtree
   */
  Inspection(FolderState state, Encrypted form, String top) {
    this.state = state;
    this.form = form;
    this.top = top;
  }

  /** Finds nodes that the owner's keys did not make. */
  void authenticate(Progress progress) {
    for (Znode node : state.subtree(top)) {

      add(form.open(node).damage());
      progress.step();
    }
  }

  /** Also finds genuine nodes that are missing, added or of another version. */
  void compare(CheckpointReader checkpoint, Progress progress) throws IOException {
    // Both sides are in the same order, so one pass merges them.
    Located signed = nextInSubtree(checkpoint);
    for (Znode node : state.subtree(top)) {

      while (signed != null && NodePaths.compare(signed.path(), node.path()) < 0) {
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

  /** Tells what is wrong, and returns how many things are. */
  int report(Consumer<String> out) {
    // A subtree that matches the signed root is sound, whatever befell the rest of the files.
    boolean filesMatter = top.equals("/") || !provenByCheckpoint || state.hasOrphans;
    state.faults.forEach(
        fault -> out.accept(Finding.ofFile(filesMatter ? "damaged" : "note", fault)));
    findings.forEach(finding -> out.accept(finding.toString()));
    return findings.size() + (filesMatter ? state.faults.size() : 0);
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
      findings.add(finding);
    }
  }
}
