package org.securekeeper.admin.policy;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.zookeeper.common.PathUtils;
import org.securekeeper.admin.CommandException;
import org.securekeeper.base.FieldWriter;

/**
 * Who may read and write what, what is padded, audited and covered. Plain data, which the owner's
 * folder keeps as JSON.
 *
 * @param restricted false if every trusted client has the whole tree
 * @param padding per subtree, a multiple in bytes or {@link #POWER_OF_TWO}
 * @param audit the subtrees whose accesses are recorded
 * @param cover per subtree, about how many siblings each read fetches
 */
public record Policy(
    boolean restricted,
    List<Client> clients,
    Map<String, Integer> padding,
    List<String> audit,
    Map<String, Integer> cover) {
  /** No restriction and no padding. */
  public static final Policy NONE = new Policy(false, List.of(), Map.of());

  /** A new cluster's: no client has any right. */
  public static final Policy CLOSED = new Policy(true, List.of(), Map.of());

  static final int POWER_OF_TWO = 0;
  static final int MAX_PADDING = 1 << 20;

  /**
   * A client as the enclave knows it.
   *
   * @param ca the SHA-256 of its CA's certificate, in lower-case hex
   * @param subject as {@code X500Principal.getName()} spells it
   */
  public record Principal(String ca, String subject) {}

  /** A subtree that a client may read and perhaps write. */
  public record Grant(String path, boolean write) {
    /** Every grant that includes this one, the deepest first. */
    public List<Grant> coveredBy() {
      List<Grant> wider = new ArrayList<>();
      for (String above : lineage(path)) {
        wider.add(new Grant(above, true));
        if (!write) {
          wider.add(new Grant(above, false));
        }
      }
      return wider;
    }

    public String text() {
      return (write ? "write " : "read ") + path;
    }
  }

  /** The name is the one in the policy file, and means nothing to the enclave. */
  public record Client(String name, Principal principal, List<Grant> grants) {
    public Client {
      grants = List.copyOf(grants);
    }

    /** Whether the name alone stands for this client. */
    boolean isIssued(KnownClients known) {
      return known.issued(name).filter(principal::equals).isPresent();
    }
  }

  public Policy {
    clients = List.copyOf(clients);
    padding = Collections.unmodifiableMap(new TreeMap<>(padding));
    audit = List.copyOf(new TreeSet<>(audit));
    cover = Collections.unmodifiableMap(new TreeMap<>(cover));
    for (Map.Entry<String, Integer> rule : cover.entrySet()) {
      Optional<String> problem = CoverRule.problem(rule.getKey(), rule.getValue(), padding, audit);
      if (problem.isPresent()) {
        throw new CommandException("Cannot cover " + rule.getKey() + ": " + problem.get() + ".");
      }
    }
  }

  /** A policy that covers nothing. */
  public Policy(
      boolean restricted, List<Client> clients, Map<String, Integer> padding, List<String> audit) {
    this(restricted, clients, padding, audit, Map.of());
  }

  /** A policy that audits and covers nothing. */
  public Policy(boolean restricted, List<Client> clients, Map<String, Integer> padding) {
    this(restricted, clients, padding, List.of());
  }

  /** Gives one CA's clients their rights under another, and with {@code keep} under both. */
  public Policy movedTo(String fromCa, String toCa, boolean keep) {
    List<Client> moved = new ArrayList<>();
    for (Client client : clients) {
      boolean moves = client.principal().ca().equals(fromCa);
      if (moves) {
        Principal principal = new Principal(toCa, client.principal().subject());
        moved.add(new Client(client.name(), principal, client.grants()));
      }
      if (keep || !moves) {
        moved.add(client);
      }
    }
    return new Policy(restricted, moved, padding, audit, cover);
  }

  /** This policy, but a client that it does not name has no right. */
  public Policy closed() {
    return new Policy(true, clients, padding, audit, cover);
  }

  /** Adds to a client's rights. */
  public Policy granting(String name, Principal principal, List<Grant> grants) {
    List<Client> all = new ArrayList<>(clients);
    Client old =
        all.stream()
            .filter(it -> it.principal().equals(principal))
            .findFirst()
            .orElse(new Client(name, principal, List.of()));
    if (all.stream().anyMatch(it -> it.name().equals(old.name()) && !it.equals(old))) {
      throw new CommandException(
          "The policy calls another client \"" + name + "\". Choose another name.");
    }
    all.remove(old);
    all.add(
        new Client(
            old.name(),
            principal,
            Stream.concat(old.grants().stream(), grants.stream()).distinct().toList()));
    return new Policy(restricted, all, padding, audit, cover);
  }

  public boolean givesAnyRightTo(Principal principal) {
    return !restricted
        || clients.stream()
            .anyMatch(it -> it.principal().equals(principal) && !it.grants().isEmpty());
  }

  /** Why no rule can have this path, unless one can. */
  public static Optional<String> problem(String path) {
    try {
      PathUtils.validatePath(path);
    } catch (IllegalArgumentException e) {
      return Optional.of("bad path '" + path + "': " + e.getMessage());
    }
    // ZooKeeper allows such a name, but whoever writes it here means a wildcard.
    return path.endsWith("/*") || path.endsWith("/**") || path.contains("/*/")
        ? Optional.of(
            "bad path '" + path + "': there are no wildcards, and a rule covers its subtree")
        : Optional.empty();
  }

  /** The content of the bundle's policy field, without its length. */
  public byte[] encode() {
    FieldWriter encoded =
        new FieldWriter()
            .i32(restricted ? 1 : 0)
            .list(clients, Policy::write)
            .list(padding.entrySet(), Policy::writeSize);
    audit.forEach(encoded::string);
    if (!cover.isEmpty()) {
      encoded.string("").list(cover.entrySet(), Policy::writeSize);
    }
    return encoded.toBytes();
  }

  /** The path of the cover rule for a read of {@code path}: the deepest one above it. */
  public Optional<String> coverRule(String path) {
    return lineage(path).stream().skip(1).filter(cover::containsKey).findFirst();
  }

  public static String describePadding(int size) {
    return size == POWER_OF_TWO
        ? "to the next power of two"
        : "to a multiple of " + size + (size == 1 ? " byte" : " bytes");
  }

  /** A path and its ancestors, up to the root: whole chunks only. */
  public static List<String> lineage(String path) {
    List<String> paths = new ArrayList<>();
    for (int end = path.length(); end > 1; end = path.lastIndexOf('/', end - 1)) {
      paths.add(path.substring(0, end));
    }
    paths.add("/");
    return paths;
  }

  private static void writeSize(FieldWriter out, Map.Entry<String, Integer> rule) {
    out.string(rule.getKey()).i32(rule.getValue());
  }

  private static void write(FieldWriter out, Client client) {
    out.bytes(HexFormat.of().parseHex(client.principal().ca()))
        .string(client.principal().subject())
        .list(
            client.grants(), (list, grant) -> list.string(grant.path()).i32(grant.write() ? 1 : 0));
  }
}
