package org.securekeeper.admin.policy;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.security.cert.CertificateEncodingException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.bouncycastle.jcajce.provider.digest.SHA256;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.policy.Policy.Client;
import org.securekeeper.admin.policy.Policy.Grant;
import org.securekeeper.admin.policy.Policy.Principal;
import org.securekeeper.admin.policy.YamlFile.Entry;
import org.securekeeper.evidence.Pem;
import org.snakeyaml.engine.v2.nodes.Node;

/** The policy as the file that an owner writes. docs/policy.md describes the file. */
public final class PolicyFile {
  static final int MAX_RULES = 50_000;
  private static final int MAX_TABLE_BYTES = 16 << 20;
  private static final int ENTRY_BYTES = 64;
  private static final String POWER_OF_TWO = "power-of-two";

  /** What several paths look like when a list's brackets, commas or dashes are missing. */
  private static final Pattern RUN_TOGETHER =
      Pattern.compile("[\\s,;|\\x{3001}\\x{ff0c}]/|[,;](\\s|$)|\\s-\\s|]$");

  /** A wildcard, a comment with no space before it, a template's variable, or half a quotation. */
  private static final Pattern STRAY = Pattern.compile("[*#${\"\\p{Pi}\\p{Pf}]|'$");

  /** The paths and names that read back only in quotes. */
  private static final Pattern QUOTED =
      Pattern.compile("%s|%s|^(?!/|%s$)".formatted(RUN_TOGETHER, STRAY, YamlFile.PLAIN_NAME));

  private final YamlFile yaml;
  private final KnownClients known;
  private int rules;
  private long tableBytes;

  private PolicyFile(YamlFile yaml, KnownClients known) {
    this.yaml = yaml;
    this.known = known;
  }

  /**
   * Reads a policy.
   *
   * @throws CommandException naming the line of the first mistake
   */
  public static Policy load(Path file, KnownClients known) {
    YamlFile yaml = new YamlFile(file, MAX_RULES);
    return read(yaml, yaml.root(), known);
  }

  static Policy read(YamlFile yaml, Node root, KnownClients known) {
    return new PolicyFile(yaml, known).policy(root);
  }

  /** The text of a file that reads back as this policy. */
  public static String text(Policy policy, KnownClients known) {
    Map<String, Object> clients = new LinkedHashMap<>();
    for (Client client : policy.clients()) {
      Map<String, Object> fields = new LinkedHashMap<>();
      if (!client.isIssued(known)) {
        fields.put("ca", client.principal().ca());
        fields.put("subject", client.principal().subject());
      }
      for (boolean write : List.of(true, false)) {
        List<String> paths =
            client.grants().stream().filter(g -> g.write() == write).map(Grant::path).toList();
        fields.put(write ? "write" : "read", paths);
      }
      fields.values().removeIf(List.of()::equals);
      clients.put(client.name(), fields);
    }
    Map<String, Object> pad = new TreeMap<>(policy.padding());
    pad.replaceAll((path, size) -> size.equals(Policy.POWER_OF_TWO) ? POWER_OF_TWO : size);
    return (policy.restricted()
            ? YamlFile.dump(Map.of("clients", clients), QUOTED)
            : "# No access policy: every trusted client has the whole tree.\n")
        + YamlFile.dump(Map.of("pad", pad), QUOTED)
        + (policy.audit().isEmpty() ? "" : YamlFile.dump(Map.of("audit", policy.audit()), QUOTED))
        + (policy.cover().isEmpty() ? "" : YamlFile.dump(Map.of("cover", policy.cover()), QUOTED));
  }

  private Policy policy(Node root) {
    Map<String, Entry> sections = yaml.fields(root, List.of("clients", "pad", "audit", "cover"));
    Entry clients = sections.get("clients");
    Entry pad = sections.get("pad");
    Entry audit = sections.get("audit");
    Entry cover = sections.get("cover");
    List<Client> named = clients == null ? List.of() : clients(clients.value());
    Map<String, Integer> padding = pad == null ? Map.of() : padding(pad.value());
    List<String> audited =
        audit == null ? List.of() : yaml.items(audit.value()).stream().map(this::path).toList();
    return new Policy(
        clients != null,
        named,
        padding,
        audited,
        cover == null ? Map.of() : cover(cover.value(), padding, audited));
  }

  private Map<String, Integer> cover(
      Node section, Map<String, Integer> padding, List<String> audit) {
    Map<String, Integer> cover = new HashMap<>();
    for (Entry entry : yaml.entries(section, "paths, each with the size of its groups")) {
      String path = path(entry.key());
      String text = yaml.text(entry.value(), "the size of a group, such as 16");
      int size = text.matches("[0-9]{1,7}") ? Integer.parseInt(text) : 0;
      Optional<String> problem =
          cover.size() == CoverRule.MAX_RULES
              ? Optional.of(
                  "there are over " + CoverRule.MAX_RULES + " cover rules; cover a common parent")
              : CoverRule.problem(path, size, padding, audit);
      if (problem.isPresent()) {
        throw yaml.mistake(
            entry.key(), "bad cover '%s: %s': %s".formatted(path, text, problem.get()));
      }
      cover.put(path, size);
    }
    return cover;
  }

  private List<Client> clients(Node section) {
    Map<Principal, String> names = new HashMap<>();
    Map<String, Client> clients = new TreeMap<>();
    for (Entry entry : yaml.entries(section, "client names, each with its grants")) {
      yaml.name(entry.key(), true);
      Map<String, Entry> fields =
          yaml.fields(entry.value(), List.of("read", "write", "ca", "subject", "certificate"));
      int spelling = 0;
      for (Principal principal : principals(entry, fields)) {
        charge(entry.key(), principal.subject());
        String name = entry.name() + (++spelling == 1 ? "" : " (spelling " + spelling + ")");
        String other = names.putIfAbsent(principal, name);
        if (other != null || clients.containsKey(name)) {
          throw yaml.mistake(
              entry.key(),
              "'%s' is the same client as '%s'".formatted(name, requireNonNullElse(other, name)));
        }
        clients.put(name, new Client(name, principal, grants(fields)));
      }
    }
    return new ArrayList<>(clients.values());
  }

  private List<Principal> principals(Entry client, Map<String, Entry> fields) {
    Entry ca = fields.get("ca");
    Entry subject = fields.get("subject");
    Entry certificate = fields.get("certificate");
    Entry who = subject == null ? certificate : subject;
    if (ca == null && who == null) {
      return known
          .issued(client.name())
          .map(List::of)
          .orElseThrow(
              () ->
                  yaml.mistake(
                      client.key(),
                      "unknown client '%s'. Make it with `client issue` and one of its rights, or give its ca and subject"
                          .formatted(client.name())));
    }
    if (ca == null || who == null || (subject != null && certificate != null)) {
      throw yaml.mistake(
          client.key(),
          "a client of an outside CA needs both ca and subject, or ca and certificate");
    }
    String id = ca(ca.value());
    Subject found =
        subject == null ? Subject.of(certificates(who.value()).get(0)) : subject(who.value());
    return found.spellings().stream().map(each -> new Principal(id, each)).toList();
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
    List<X509Certificate> found = certificates(node);
    if (found.size() > 1) {
      throw yaml.mistake(node, name + " has several certificates; give the fingerprint of one");
    }
    try {
      return HexFormat.of().formatHex(new SHA256.Digest().digest(found.get(0).getEncoded()));
    } catch (CertificateEncodingException e) {
      throw yaml.mistake(node, String.valueOf(e.getMessage()));
    }
  }

  private List<X509Certificate> certificates(Node node) {
    try {
      return Pem.certificates(yaml.file().resolveSibling(yaml.text(node, "a certificate's file")));
    } catch (IOException | InvalidPathException e) {
      throw yaml.mistake(node, String.valueOf(e.getMessage()));
    }
  }

  private Subject subject(Node node) {
    String text = yaml.text(node, "a subject, such as CN=reports,O=Example");
    try {
      return Subject.toGrant(text);
    } catch (CommandException e) {
      throw yaml.mistake(node, String.valueOf(e.getMessage()));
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
    if (text.equalsIgnoreCase(POWER_OF_TWO)) {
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
      throw yaml.tooManyPaths(node.getStartMark());
    }
    if (!YamlFile.isQuoted(node) && RUN_TOGETHER.matcher(path).find()) {
      throw yaml.mistake(
          node,
          "'%s' looks like several paths. Write a list as [/a, /b], and put one such path in quotes"
              .formatted(path));
    }
    Optional<String> problem = Policy.problem(path);
    if (problem.isPresent()) {
      throw yaml.mistake(node, problem.get());
    }
    if (!YamlFile.isQuoted(node) && STRAY.matcher(path).find()) {
      throw yaml.mistake(
          node,
          "'%s' has a wildcard, comment, variable or quote. If the path is spelt so, put it in quotes"
              .formatted(path));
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
}
