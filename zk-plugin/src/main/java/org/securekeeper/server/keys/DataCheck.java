package org.securekeeper.server.keys;

import java.util.List;
import java.util.regex.Pattern;
import org.apache.zookeeper.server.DataNode;
import org.apache.zookeeper.server.ZKDatabase;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.enclaves.Bundle;
import org.securekeeper.server.enclaves.CounterEnclave;

/**
 * Tells whose data a replica holds, by the children of the root. One good name is enough, so that a
 * damaged node fails alone. This guards against mistakes; a hostile host can skip it.
 */
public final class DataCheck {
  private static final int SAMPLE = 64;
  private static final Pattern LOOKS_STORED = Pattern.compile("A[A-Za-z0-9_-]{43,}");

  enum Verdict {
    EMPTY(null),
    OURS(null),
    /** Encrypted, and there is no key yet to tell by whom. */
    UNKNOWN(null),
    PLAIN(
        "its data is plain ZooKeeper data. Convert it with 'securekeeper migrate encrypt', or start"
            + " from an empty dataDir"),
    FOREIGN(
        "its data belongs to another cluster or is under another name key. Check dataDir and"
            + " securekeeper.enrolment; after 'securekeeper migrate rekey', use its result");

    final @Nullable String refusal;

    Verdict(@Nullable String refusal) {
      this.refusal = refusal;
    }
  }

  private final ZKDatabase database;
  private final CounterEnclave enclave;
  private @Nullable Bundle recognizedWith;
  private String recognizedName = "";

  public DataCheck(ZKDatabase database, CounterEnclave enclave) {
    this.database = database;
    this.enclave = enclave;
  }

  /** Cheap enough to repeat, which it must be: a leader can replace the whole tree. */
  synchronized Verdict run(@Nullable Bundle bundle) {
    if (bundle != null
        && bundle == recognizedWith
        && database.getNode("/" + recognizedName) != null) {
      return Verdict.OURS;
    }
    List<String> names = topNames();
    if (names.isEmpty()) {
      return Verdict.EMPTY;
    }
    if (names.stream().noneMatch(LOOKS_STORED.asMatchPredicate())) {
      return Verdict.PLAIN;
    }
    if (bundle == null) {
      return Verdict.UNKNOWN;
    }
    for (String name : names) {
      if (enclave.recognizes(name)) {
        recognizedWith = bundle;
        recognizedName = name;
        return Verdict.OURS;
      }
    }
    return Verdict.FOREIGN;
  }

  private List<String> topNames() {
    DataNode root = database.getNode("");
    if (root == null) {
      return List.of();
    }
    synchronized (root) {
      return root.getChildren().stream()
          .filter(name -> !name.equals("zookeeper"))
          .limit(SAMPLE)
          .toList();
    }
  }
}
