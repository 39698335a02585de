package org.securekeeper.admin.owner;

import java.io.IOException;
import java.io.PrintWriter;
import java.util.function.Predicate;
import org.securekeeper.admin.cli.RolloutOptions;

/**
 * @deprecated Use {@link Rollout}, which needs no command line.
 */
@Deprecated
public final class Rotation extends RolloutOptions {
  public void apply(OwnerFolder folder, String what, Predicate<OwnerState> change, PrintWriter out)
      throws IOException, InterruptedException {
    on(folder, new PrintWriter(out, true)::println).apply(what, change);
  }
}
