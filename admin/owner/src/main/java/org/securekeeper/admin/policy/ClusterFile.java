package org.securekeeper.admin.policy;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.policy.YamlFile.Entry;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;

/**
 * The file of docs/setup.md. A key that it leaves out is empty here. Each value goes through a
 * reader, whose refusal is reported with the value's line.
 */
public final class ClusterFile {
  private static final List<String> TRUST =
      List.of(
          "builds",
          "measurements",
          "platforms",
          "tcb-statuses",
          "advisories",
          "auth-schemes",
          "collateral",
          "tcb-list",
          "min-tcb-evaluation");
  private static final List<String> KEYS =
      List.of(
          "services",
          "replicas",
          "trust",
          "after-crash",
          "backups",
          "cas",
          "revocation-lists",
          "clients",
          "client-lifetime",
          "certificate-lifetime",
          "min-tls",
          "ledger",
          "policy");

  private static final List<String> BACKUPS = List.of("every", "keep", "folder");

  private final YamlFile yaml;
  private final Map<String, Entry> keys;

  public ClusterFile(Path file) {
    yaml = new YamlFile(file, PolicyFile.MAX_RULES);
    keys = yaml.fields(yaml.root(), KEYS);
    node("clients")
        .ifPresent(list -> yaml.items(list).forEach(name -> yaml.name(name, !name.equals(list))));
    if (keys.containsKey("trust")) {
      keys.putAll(yaml.fields(keys.get("trust").value(), TRUST));
    }
    if (keys.get("backups") != null && keys.get("backups").value() instanceof MappingNode plan) {
      keys.remove("backups");
      keys.putAll(yaml.fields(plan, BACKUPS));
      if (!keys.keySet().containsAll(BACKUPS)) {
        throw yaml.mistake(plan, "'backups' needs all of " + String.join(", ", BACKUPS));
      }
    }
  }

  public <T> Optional<List<T>> list(String key, Function<String, T> reader) {
    return node(key).map(node -> items(node, reader));
  }

  public <T> Optional<T> value(String key, Function<String, T> reader) {
    return node(key).map(node -> read(node, reader));
  }

  /** Names, each with its values. */
  public <T> Optional<Map<String, List<T>>> table(String key, Function<String, T> reader) {
    return node(key)
        .map(
            node -> {
              Map<String, List<T>> table = new TreeMap<>();
              yaml.entries(node, "names, each with a list")
                  .forEach(entry -> table.put(entry.name(), items(entry.value(), reader)));
              return table;
            });
  }

  /** Each replica by its name. {@code host} reads one of its host names. */
  public Optional<Map<String, Server>> replicas(UnaryOperator<String> host) {
    return node("replicas").map(new Servers(this, yaml, host)::read);
  }

  public Optional<Policy> policy(KnownClients known) {
    return node("policy").map(node -> PolicyFile.read(yaml, node, known));
  }

  /** A path as the file means it. */
  public Path resolve(String path) {
    return yaml.file().resolveSibling(path);
  }

  private Optional<Node> node(String key) {
    return Optional.ofNullable(keys.get(key)).map(Entry::value);
  }

  <T> List<T> items(Node node, Function<String, T> reader) {
    return yaml.items(node).stream().map(item -> read(item, reader)).toList();
  }

  <T> T read(Node node, Function<String, T> reader) {
    String text = yaml.text(node, "a value");
    try {
      return reader.apply(text);
    } catch (CommandException | IllegalArgumentException e) {
      throw yaml.mistake(node, String.valueOf(e.getMessage()).replaceFirst("\\.$", ""));
    }
  }
}
