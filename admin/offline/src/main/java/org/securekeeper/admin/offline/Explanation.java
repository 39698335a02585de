package org.securekeeper.admin.offline;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.zookeeper.Quotas;
import org.apache.zookeeper.ZooDefs;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.policy.KnownClients;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.admin.policy.Policy.Grant;
import org.securekeeper.admin.policy.Policy.Principal;

/**
 * Puts a decision into words. The decision is the enclave's own code's; only the rule is found
 * here.
 */
public record Explanation(Policy policy, Principal client) {
  /** For a client of the policy or, failing that, one that the owner issued. */
  public static Explanation of(Policy policy, String name, KnownClients known) {
    String unknown = "No client is called '%s'. See `policy show` and `client list`.";
    return policy.clients().stream()
        .filter(each -> each.name().equals(name))
        .map(Policy.Client::principal)
        .findFirst()
        .or(() -> known.issued(name))
        .map(client -> new Explanation(policy, client))
        .orElseThrow(() -> new CommandException(unknown.formatted(name)));
  }

  public List<String> lines(String path) {
    try (CorePolicy core = new CorePolicy(policy)) {
      String decision =
          switch (core.access(client, path)) {
            case WRITE -> "write (may read and change it)";
            case READ -> "read (may read it, but a change gets NOAUTH)";
            case SEE ->
                "see (may know that it exists and list the way to its grants, but not read it)";
            case NONE -> "denied (every call gets NOAUTH)";
          };
      Optional<String> cover =
          policy
              .coverRule(path)
              .filter(top -> !NodePaths.isLeftPlain(path))
              .map(
                  top ->
                      "cover:    in a group of about %d, by the rule for %s"
                          .formatted(policy.cover().get(top), top));
      return Stream.concat(
              Stream.of(
                  "decision: " + decision, "rule:     " + rule(path), "padding:  " + padding(path)),
              cover.stream())
          .toList();
    }
  }

  private String rule(String path) {
    if (!policy.restricted()) {
      return "there is no access policy, so every trusted client has the whole tree";
    }
    if (NodePaths.within(path, Quotas.quotaZookeeper)) {
      String rest = path.substring(Quotas.quotaZookeeper.length());
      String referred = rest.isEmpty() ? "/" : rest;
      return "%s; a quota path follows %s, and a change needs write on %s too"
          .formatted(rule(referred), referred, path);
    }
    List<Grant> grants = grants();
    Optional<Grant> covering =
        new Grant(path, true)
            .coveredBy().stream()
                .filter(grants::contains)
                .findFirst()
                .or(
                    () ->
                        new Grant(path, false)
                            .coveredBy().stream().filter(grants::contains).findFirst());
    if (covering.isPresent()) {
      return covering.get().text();
    }
    if (path.equals(ZooDefs.CONFIG_NODE)) {
      return "every client may read " + path;
    }
    if (path.equals("/") || path.equals(Quotas.procZookeeper)) {
      return "every client may see " + path;
    }
    return grants.stream()
        .filter(grant -> NodePaths.within(grant.path(), path))
        .map(grant -> "it lies on the way to " + grant.text())
        .findFirst()
        .orElse(grants.isEmpty() ? "the policy grants this client nothing" : "no grant covers it");
  }

  private String padding(String path) {
    if (NodePaths.isLeftPlain(path)) {
      return "none, since ZooKeeper itself reads this node";
    }
    for (String above : Policy.lineage(path)) {
      Integer size = policy.padding().get(above);
      if (size != null) {
        return Policy.describePadding(size) + ", by the rule for " + above;
      }
    }
    return "none";
  }

  private List<Grant> grants() {
    return policy.clients().stream()
        .filter(each -> each.principal().equals(client))
        .flatMap(each -> each.grants().stream())
        .toList();
  }
}
