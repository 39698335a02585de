package org.securekeeper.compat;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.securekeeper.admin.dev.Cluster;
import org.securekeeper.admin.dev.Replica;
import org.securekeeper.cluster.MarkerSearch;

/** Searches all that the replicas' hosts have on disk. */
final class HostFiles {
  private HostFiles() {}

  static List<String> wordsHeld(Cluster cluster, List<String> words) throws IOException {
    MarkerSearch search = new MarkerSearch();
    words.forEach(word -> search.add(word, word.getBytes(UTF_8)));
    Set<String> found = new HashSet<>();
    for (Replica replica : cluster.replicas()) {
      found.addAll(search.in(replica.dir()));
    }
    return words.stream().filter(found::contains).toList();
  }
}
