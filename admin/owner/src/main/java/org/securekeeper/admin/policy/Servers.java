package org.securekeeper.admin.policy;

import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.securekeeper.admin.policy.YamlFile.Entry;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;

/** Reads the key {@code replicas} of the cluster's file. */
final class Servers {
  private static final List<String> KEYS = List.of("id", "hosts", "ports", "backend");
  private static final List<Integer> USUAL_PORTS = List.of(2181, 2888, 3888);

  private final ClusterFile file;
  private final YamlFile yaml;
  private final UnaryOperator<String> host;
  private final Set<String> taken = new HashSet<>();

  Servers(ClusterFile file, YamlFile yaml, UnaryOperator<String> host) {
    this.file = file;
    this.yaml = yaml;
    this.host = host;
  }

  Map<String, Server> read(Node replicas) {
    Map<String, Server> all = new TreeMap<>();
    for (Entry entry : yaml.entries(replicas, "names, each with its id and hosts")) {
      Server server =
          entry.value() instanceof MappingNode
              ? withId(entry.value())
              : new Server(0, file.items(entry.value(), host), USUAL_PORTS, "");
      if (all.values().stream().anyMatch(other -> other.hasFolder() != server.hasFolder())) {
        throw yaml.mistake(entry.key(), "give every replica an id, or none");
      }
      all.put(entry.name(), server);
    }
    return all;
  }

  private Server withId(Node node) {
    Map<String, Entry> keys = yaml.fields(node, KEYS);
    Entry id = keys.get("id");
    Entry hosts = keys.get("hosts");
    Entry ports = keys.get("ports");
    Entry backend = keys.get("backend");
    if (id == null || hosts == null) {
      throw yaml.mistake(node, "expected an id and hosts, as in {id: 1, hosts: [zk1.example.org]}");
    }
    Server server =
        new Server(
            file.read(id.value(), text -> number(text, 254)),
            file.items(hosts.value(), host),
            ports == null ? USUAL_PORTS : file.items(ports.value(), text -> number(text, 65_535)),
            backend == null ? "" : file.read(backend.value(), Servers::backend));
    if (server.hosts().isEmpty() || server.hosts().get(0).startsWith("*")) {
      throw yaml.mistake(hosts.value(), "the first host must be a name that the others can dial");
    }
    if (server.ports().size() != USUAL_PORTS.size()) {
      throw yaml.mistake(node, "expected the ports for clients, the quorum and elections");
    }
    take(node, "the id " + server.id());
    server.ports().forEach(port -> take(node, "port " + port + " of " + server.hosts().get(0)));
    return server;
  }

  private void take(Node node, String what) {
    if (!taken.add(what)) {
      throw yaml.mistake(node, what + " is given twice");
    }
  }

  private static String backend(String name) {
    if (!name.matches("(?i)sgx|sgx-sim|nitro|nitro-sim|software")) {
      throw new IllegalArgumentException(
          "expected the backend sgx, sgx-sim, nitro, nitro-sim or software");
    }
    return name.toLowerCase(Locale.ROOT);
  }

  private static int number(String digits, int most) {
    if (!digits.matches("[1-9][0-9]{0,4}") || Integer.parseInt(digits) > most) {
      throw new IllegalArgumentException("expected a whole number from 1 to " + most);
    }
    return Integer.parseInt(digits);
  }
}
