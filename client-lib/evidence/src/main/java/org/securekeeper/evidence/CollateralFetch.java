package org.securekeeper.evidence;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.securekeeper.evidence.CollateralSource.Query;

/**
 * Fills a folder of collateral from a service. Signatures are checked later, with each quote; what
 * is refused here is what would spoil a folder that works.
 */
public final class CollateralFetch {
  /** What the folder now holds for one family of platforms. */
  public record Family(String fmspc, long tcbEvaluation, Instant ends) {}

  private CollateralFetch() {}

  /**
   * Fetches the named families and all that the folder has already, since they share files. Writes
   * nothing unless all of it arrived.
   *
   * @throws IllegalArgumentException if the address or an FMSPC is not one
   */
  public static List<Family> fill(Path path, URI service, Collection<String> fmspcs, TcbList list)
      throws IOException {
    CollateralApi api = new CollateralApi(service, CollateralApi.TIMEOUT);
    CollateralFolder folder = new CollateralFolder(path);
    Set<String> wanted = new TreeSet<>(folder.families());
    fmspcs.forEach(fmspc -> wanted.add(TrustPolicy.hex(fmspc, 12, "platform family (FMSPC)")));
    if (wanted.isEmpty()) {
      throw new IllegalArgumentException(
          "Name a platform family with --fmspc; 'securekeeper doctor' prints it on an SGX machine.");
    }
    Map<Query, Collateral> fetched = new LinkedHashMap<>();
    List<Family> families = new ArrayList<>();
    for (String fmspc : wanted) {
      Map<Query, Collateral> both = download(api, fmspc, list);
      Instant ends = Instant.MAX;
      long evaluation = 0;
      for (Collateral collateral : both.values()) {
        Instant end = collateral.requireCurrent(Instant.now(), api);
        ends = end.isBefore(ends) ? end : ends;
        evaluation = collateral.evaluation(api);
      }
      long held = folder.evaluation(fmspc);
      if (evaluation < held) {
        throw new IOException(
            "%s has TCB evaluation %d on its %s list, and %s holds the newer %d. Ask for --tcb-list early or use another service; to go back on purpose, fill an empty folder."
                .formatted(api, evaluation, list.label(), path, held));
      }
      fetched.putAll(both);
      families.add(new Family(fmspc, evaluation, ends));
    }
    for (Map.Entry<Query, Collateral> each : fetched.entrySet()) {
      folder.write(each.getKey(), each.getValue());
    }
    return families;
  }

  /**
   * An FMSPC does not tell which CA certified a machine, and an offline cache may have only one.
   */
  private static Map<Query, Collateral> download(CollateralApi api, String fmspc, TcbList list)
      throws IOException {
    Map<Query, Collateral> found = new LinkedHashMap<>();
    for (String ca : List.of("platform", "processor")) {
      Query query = new Query(fmspc, ca, list, Root.trusted.crl());
      try {
        found.put(query, api.download(query));
      } catch (FileNotFoundException e) {
        if (ca.equals("processor") && found.isEmpty()) {
          throw new IOException(e.getMessage(), e);
        }
      }
    }
    return found;
  }
}
