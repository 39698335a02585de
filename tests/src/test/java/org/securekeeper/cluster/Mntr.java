package org.securekeeper.cluster;

import java.io.IOException;
import org.securekeeper.admin.dev.Replica;

/** A replica's metrics. */
public final class Mntr {
  private Mntr() {}

  /** The value of a whole-number metric, named without the {@code zk_} in front. */
  public static long read(Replica replica, String metric) throws IOException {
    String prefix = "zk_" + metric + "\t";
    String answer = replica.ask("mntr");
    return answer
        .lines()
        .filter(line -> line.startsWith(prefix))
        .map(line -> Long.parseLong(line.substring(prefix.length())))
        .findFirst()
        .orElseThrow(() -> new IOException(replica + " has no " + metric + " in: " + answer));
  }
}
