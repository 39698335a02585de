package org.securekeeper.admin.policy;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.security.cert.CertificateEncodingException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import javax.security.auth.x500.X500Principal;
import org.apache.zookeeper.common.PathUtils;
import org.bouncycastle.jcajce.provider.digest.SHA256;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.policy.Policy.Client;
import org.securekeeper.admin.policy.Policy.Grant;
import org.securekeeper.admin.policy.Policy.Principal;
import org.securekeeper.admin.policy.YamlFile.Entry;
import org.securekeeper.evidence.Pem;
import org.snakeyaml.engine.v2.nodes.Node;

/** Reads the policy that an owner writes. docs/policy.md describes the file. */
public final class PolicyFile {
  static final int MAX_RULES = 50_000;
  static final int MAX_PATH_CHARS = 4096;
  private static final int MAX_TABLE_BYTES = 16 << 20;
  private static final int ENTRY_BYTES = 64;

  private final YamlFile yaml;
  private final KnownClients known;
  private int rules;
  private long tableBytes;

  private PolicyFile(Path file, KnownClients known) {
    this.yaml = new YamlFile(file);
    this.known = known;
  }

  /**
   * Reads a policy.
   *
   * @throws CommandException naming the line of the first mistake
   */
  public static Policy load(Path file, KnownClients known) {
    return new PolicyFile(file, known).policy();
  }

  private Policy policy() {
    Map<String, Entry> sections = fields(yaml.root(), List.of("clients", "pad"));
    Entry clients = sections.get("clients");
    Entry pad = sections.get("pad");
    return new Policy(
        clients != null,
        clients == null ? List.of() : clients(clients.value()),
        pad == null ? Map.of() : padding(pad.value()));
  }

  private List<Client> clients(Node section) {
    Map<Principal, String> names = new HashMap<>();
    Map<String, Client> clients = new TreeMap<>();
    for (Entry entry : yaml.entries(section, "client names, each with its grants")) {
      Map<String, Entry> fields = fields(entry.value(), List.of("read", "write", "ca", "subject"));
      Principal principal = principal(entry, fields);
      charge(entry.key(), principal.subject());
      String other = names.putIfAbsent(principal, entry.name());
      if (other != null) {
        throw yaml.mistake(
            entry.key(), "'%s' is the same client as '%s'".formatted(entry.name(), other));
      }
      clients.put(entry.name(), new Client(entry.name(), principal, grants(fields)));
    }
    return new ArrayList<>(clients.values());
  }

  private Principal principal(Entry client, Map<String, Entry> fields) {
    Entry ca = fields.get("ca");
    Entry subject = fields.get("subject");
    if (ca == null && subject == null) {
      return known
          .issued(client.name())
          .orElseThrow(
              () ->
                  yaml.mistake(
                      client.key(),
                      "unknown client '%s'. Make it with `client issue`, or give its ca and subject"
                          .formatted(client.name())));
    }
    if (ca == null || subject == null) {
      throw yaml.mistake(client.key(), "a client of an outside CA needs both ca and subject");
    }
    return new Principal(ca(ca.value()), subject(subject.value()));
  }

  private String ca(Node node) {
    String text = yaml.text(node, "a CA's certificate file or SHA-256 fingerprint");
    String digits = text.replace(":", "").toLowerCase(Locale.ROOT);
    String id = digits.matches("[0-9a-f]{64}") ? digits : fingerprint(node, text);
    if (!known.trusts(id)) {
      throw yaml.mistake(
          node, "the CA " + text + " is not trusted. Add it with `trust add-ca` first");
    }
    return id;
  }

  private String fingerprint(Node node, String name) {
    try {
      List<X509Certificate> found = Pem.certificates(yaml.file().resolveSibling(name));
      if (found.size() > 1) {
        throw yaml.mistake(node, name + " has several certificates; give the fingerprint of one");
      }
      return HexFormat.of().formatHex(new SHA256.Digest().digest(found.get(0).getEncoded()));
    } catch (IOException | CertificateEncodingException | InvalidPathException e) {
      throw yaml.mistake(node, String.valueOf(e.getMessage()));
    }
  }

  private String subject(Node node) {
    String text = yaml.text(node, "a subject, such as CN=reports,O=Example");
    try {
      return new X500Principal(text).getName();
    } catch (IllegalArgumentException e) {
      throw yaml.mistake(node, "'" + text + "' is not a subject like CN=reports,O=Example");
    }
  }

  private List<Grant> grants(Map<String, Entry> fields) {
    Map<String, Grant> grants = new TreeMap<>();
    // Write comes second, so it wins where a path is in both lists.
    for (String right : List.of("read", "write")) {
      Entry list = fields.get(right);
      for (Node item : list == null ? List.<Node>of() : yaml.items(list.value())) {
        String path = path(item);
        grants.put(path, new Grant(path, right.equals("write")));
      }
    }
    return new ArrayList<>(grants.values());
  }

  private Map<String, Integer> padding(Node section) {
    Map<String, Integer> padding = new HashMap<>();
    for (Entry entry : yaml.entries(section, "paths, each with its padding")) {
      padding.put(path(entry.key()), size(entry.value()));
    }
    return padding;
  }

  private int size(Node node) {
    String expected = "a number of bytes from 1 to " + Policy.MAX_PADDING + ", or power-of-two";
    String text = yaml.text(node, expected);
    if (text.equalsIgnoreCase(PolicyText.POWER_OF_TWO)) {
      return Policy.POWER_OF_TWO;
    }
    int size = text.matches("[0-9]{1,7}") ? Integer.parseInt(text) : 0;
    if (size < 1 || size > Policy.MAX_PADDING) {
      throw yaml.mistake(node, "bad padding '" + text + "'; expected " + expected);
    }
    return size;
  }

  private String path(Node node) {
    String path = yaml.text(node, "a path");
    if (++rules > MAX_RULES) {
      throw yaml.mistake(node, "a policy has at most " + MAX_RULES + " rules");
    }
    if (path.length() > MAX_PATH_CHARS) {
      throw yaml.mistake(node, "a path has at most " + MAX_PATH_CHARS + " characters");
    }
    try {
      PathUtils.validatePath(path);
    } catch (IllegalArgumentException e) {
      throw yaml.mistake(node, "bad path '" + path + "': " + e.getMessage());
    }
    // ZooKeeper allows such a name, but whoever writes it here means a wildcard.
    if (path.endsWith("/*") || path.endsWith("/**") || path.contains("/*/")) {
      throw yaml.mistake(
          node, "bad path '" + path + "': there are no wildcards, and a rule covers its subtree");
    }
    Policy.lineage(path).forEach(each -> charge(node, each));
    return path;
  }

  /**
   * Every enclave keeps a table entry for each client, each path and each of its ancestors. A small
   * file with aliases or deep paths could otherwise run all of them out of heap at once.
   */
  private void charge(Node node, String entry) {
    tableBytes += ENTRY_BYTES + entry.getBytes(StandardCharsets.UTF_8).length;
    if (tableBytes > MAX_TABLE_BYTES) {
      throw yaml.mistake(
          node,
          "the policy would take over %d MiB in each enclave; use fewer or shallower paths"
              .formatted(MAX_TABLE_BYTES >> 20));
    }
  }

  private Map<String, Entry> fields(Node node, List<String> allowed) {
    String choices = String.join(", ", allowed);
    Map<String, Entry> fields = new HashMap<>();
    for (Entry entry : yaml.entries(node, "keys out of " + choices)) {
      String key = entry.name().toLowerCase(Locale.ROOT);
      if (!allowed.contains(key)) {
        throw yaml.mistake(
            entry.key(), "unknown key '%s'; expected one of %s".formatted(entry.name(), choices));
      }
      if (fields.put(key, entry) != null) {
        throw yaml.mistake(entry.key(), "'" + key + "' is given twice");
      }
    }
    return fields;
  }
}
