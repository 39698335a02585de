package org.securekeeper.admin.policy;

import com.google.gson.JsonPrimitive;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.securekeeper.admin.policy.Policy.Client;
import org.securekeeper.admin.policy.Policy.Grant;
import org.securekeeper.base.Internal;

/** Writes a policy as a file that reads back the same. */
@Internal
public final class PolicyText {
  static final String POWER_OF_TWO = "power-of-two";

  private PolicyText() {}

  public static List<String> yaml(Policy policy, KnownClients known) {
    List<String> lines = new ArrayList<>();
    if (!policy.restricted()) {
      lines.add("# No access policy: every trusted client has the whole tree.");
    } else {
      lines.add(policy.clients().isEmpty() ? "clients: {}" : "clients:");
    }
    for (Client client : policy.clients()) {
      lines.add("  " + scalar(client.name()) + ":");
      if (!client.isIssued(known)) {
        lines.add("    ca: " + scalar(client.principal().ca()));
        lines.add("    subject: " + scalar(client.principal().subject()));
      }
      paths(client, true).ifPresent(paths -> lines.add("    write: " + paths));
      paths(client, false).ifPresent(paths -> lines.add("    read: " + paths));
    }
    lines.add(policy.padding().isEmpty() ? "pad: {}" : "pad:");
    policy
        .padding()
        .forEach(
            (path, size) ->
                lines.add(
                    "  %s: %s"
                        .formatted(
                            scalar(path), size == Policy.POWER_OF_TWO ? POWER_OF_TWO : size)));
    return lines;
  }

  private static Optional<String> paths(Client client, boolean write) {
    List<Grant> grants = client.grants().stream().filter(each -> each.write() == write).toList();
    return grants.isEmpty()
        ? Optional.empty()
        : Optional.of(
            grants.stream()
                .map(each -> scalar(each.path()))
                .collect(Collectors.joining(", ", "[", "]")));
  }

  /** A JSON string is a YAML string too. */
  private static String scalar(String text) {
    return text.matches("[\\w/][\\w/.-]*") ? text : new JsonPrimitive(text).toString();
  }
}
