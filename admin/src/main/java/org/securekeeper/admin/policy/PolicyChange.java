package org.securekeeper.admin.policy;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.securekeeper.admin.policy.Policy.Client;
import org.securekeeper.admin.policy.Policy.Grant;
import org.securekeeper.admin.policy.Policy.Principal;

/** The step from one policy to another. Clients are matched by principal, never by name. */
record PolicyChange(Policy before, Policy after) {
  /**
   * Whether someone loses a right. A host can keep an old bundle and go on granting that right, so
   * such a change must come with a key that the old bundle lacks.
   */
  boolean takesRightsAway() {
    return after.restricted() && (!before.restricted() || !beyond(before, after).isEmpty());
  }

  boolean liftsRestriction() {
    return before.restricted() && !after.restricted();
  }

  /** What changes in effect, a line each. A rule that another rule covers changes nothing. */
  List<String> lines() {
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
    Set<String> padded = new TreeSet<>(before.padding().keySet());
    padded.addAll(after.padding().keySet());
    for (String path : padded) {
      Integer old = before.padding().get(path);
      Integer now = after.padding().get(path);
      if (old != null && !old.equals(now)) {
        lines.add("- pad " + path + " " + PolicyText.padding(old));
      }
      if (now != null && !now.equals(old)) {
        lines.add("+ pad " + path + " " + PolicyText.padding(now));
      }
    }
    return lines;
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
