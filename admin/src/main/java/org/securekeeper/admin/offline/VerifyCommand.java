package org.securekeeper.admin.offline;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.stream.StreamSupport;
import org.apache.zookeeper.common.PathUtils;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.OwnerOptions;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
    name = "verify",
    description = "Say whether a backup is genuine and, against a checkpoint, complete.",
    sortOptions = false)
final class VerifyCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private OwnerOptions owner;
  @Mixin private SourceOptions source;

  @Option(
      names = "--checkpoint",
      paramLabel = "FILE",
      description = "The signed state that the backup should have.")
  private @Nullable Path checkpoint;

  @Option(names = "--path", paramLabel = "P", description = "Check this subtree only.")
  private String path = "/";

  @Override
  public Integer call() throws IOException {
    String top = subtree();
    PrintWriter err = spec.commandLine().getErr();
    try (OwnerKeys keys = new OwnerKeys(owner.open());
        var signed =
            checkpoint == null ? null : new CheckpointReader(checkpoint, keys.ownerKey())) {
      FolderState state = SourceOptions.read(source.newest(err), err);
      Encrypted form = signed == null ? keys.formOf(state) : keys.formOf(state, signed.header());
      String stored = form.storedPath(top);
      Audit audit = new Audit(state, form, stored);
      long size = StreamSupport.stream(state.subtree(stored).spliterator(), false).count();
      Progress progress = new Progress(err, "Verifying", size);
      if (signed == null) {
        audit.authenticate(progress);
      } else {
        audit.compare(signed, progress);
      }
      return conclude(audit, state, signed == null ? null : signed.header());
    }
  }

  private int conclude(Audit audit, FolderState state, @Nullable CheckpointHeader signed) {
    PrintWriter out = spec.commandLine().getOut();
    int problems = audit.report(out);
    if (problems == 0 && audit.nodes() == 0) {
      throw new CommandException("There is no node at the given --path. Check its spelling.");
    }
    out.printf(Locale.ROOT, "Checked %,d nodes at zxid 0x%x.%n", audit.nodes(), state.zxid());
    if (signed != null) {
      // An old backup passes against its own old checkpoint, so the reader must see which this is.
      out.printf("The checkpoint was signed at %s, at zxid 0x%x.%n", signed.time(), signed.zxid());
    }
    if (problems > 0) {
      out.printf(
          Locale.ROOT, "FAILED: %,d %s.%n", problems, problems == 1 ? "problem" : "problems");
      return 1;
    }
    out.println(
        signed == null
            ? "Genuine. Only --checkpoint can show that no node is missing or out of date."
            : "Genuine and complete.");
    return 0;
  }

  private String subtree() {
    String top =
        path.length() > 1 && path.endsWith("/") ? path.substring(0, path.length() - 1) : path;
    try {
      PathUtils.validatePath(top);
    } catch (IllegalArgumentException e) {
      throw new CommandException("--path is no ZooKeeper path: " + e.getMessage(), e);
    }
    if (NodePaths.depth(top) > NodePaths.MAX_DEPTH) {
      throw new CommandException("--path has more than " + NodePaths.MAX_DEPTH + " levels.");
    }
    return top;
  }
}
