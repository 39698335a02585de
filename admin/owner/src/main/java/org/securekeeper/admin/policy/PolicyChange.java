package org.securekeeper.admin.policy;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntFunction;
import org.securekeeper.admin.policy.Policy.Client;
import org.securekeeper.admin.policy.Policy.Grant;
import org.securekeeper.admin.policy.Policy.Principal;

/** The step from one policy to another. Clients are matched by principal, never by name. */
public record PolicyChange(Policy before, Policy after) {

  /** What changes, and what follows from that, in lines for a person. */
  public List<String> report(KnownClients known) {
    List<String> lines = lines();
    if (!before.padding().equals(after.padding())) {
      lines.add("A stored value keeps its size until it is written again.");
      lines.add("A client of TLS 1.2 gets NoAuth for a padded or covered read.");
    }
    if (!before.cover().equals(after.cover())) {
      lines.add("Every client reconnects, and keeps its session.");
    }
    Set<Principal> seen = new HashSet<>();
    before.clients().forEach(each -> seen.add(each.principal()));
    for (Client client : after.clients()) {
      if (!client.isIssued(known) && !seen.contains(client.principal())) {
        lines.add(
            "%s is the subject %s, which no policy had before. It must match the certificate letter for letter."
                .formatted(client.name(), client.principal().subject()));
      }
    }
    return lines;
  }

  /**
   * Whether someone loses a right. A host can keep an old bundle and go on granting that right, so
   * such a change must come with a key that the old bundle lacks.
   */
  public boolean takesRightsAway() {
    return after.restricted() && (!before.restricted() || !beyond(before, after).isEmpty());
  }

  public boolean liftsRestriction() {
    return before.restricted() && !after.restricted();
  }

  /** What changes in effect, a line each. A rule that another rule covers changes nothing. */
  public List<String> lines() {
    List<String> lines = new ArrayList<>();
    if (liftsRestriction()) {
      lines.add("+ every trusted client: write /");
    } else {
      if (!before.restricted() && after.restricted()) {
        lines.add("- every trusted client: write /");
      }
      beyond(before, after).forEach(right -> lines.add("- " + right));
      beyond(after, before).forEach(right -> lines.add("+ " + right));
    }
    compare("pad", before.padding(), after.padding(), Policy::describePadding, lines);
    compare("cover", before.cover(), after.cover(), size -> "in groups of about " + size, lines);
    before.audit().stream()
        .filter(path -> !after.audit().contains(path))
        .forEach(path -> lines.add("- audit " + path));
    after.audit().stream()
        .filter(path -> !before.audit().contains(path))
        .forEach(path -> lines.add("+ audit " + path));
    return lines;
  }

  private static void compare(
      String key,
      Map<String, Integer> before,
      Map<String, Integer> after,
      IntFunction<String> describe,
      List<String> lines) {
    Set<String> paths = new TreeSet<>(before.keySet());
    paths.addAll(after.keySet());
    for (String path : paths) {
      Integer old = before.get(path);
      Integer now = after.get(path);
      if (old != null && !old.equals(now)) {
        lines.add("- " + key + " " + path + " " + describe.apply(old));
      }
      if (now != null && !now.equals(old)) {
        lines.add("+ " + key + " " + path + " " + describe.apply(now));
      }
    }
  }

  /** The grants of {@code policy} that no grant of {@code other} covers. */
  private static List<String> beyond(Policy policy, Policy other) {
    Map<Principal, Set<Grant>> others = new HashMap<>();
    other.clients().forEach(each -> others.put(each.principal(), new HashSet<>(each.grants())));
    List<String> rights = new ArrayList<>();
    for (Client client : policy.clients()) {
      Set<Grant> theirs = others.getOrDefault(client.principal(), Set.of());
      for (Grant grant : client.grants()) {
        if (grant.coveredBy().stream().noneMatch(theirs::contains)) {
          rights.add(client.name() + ": " + grant.text());
        }
      }
    }
    return rights;
  }
}
