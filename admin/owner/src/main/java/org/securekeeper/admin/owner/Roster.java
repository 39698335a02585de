package org.securekeeper.admin.owner;

import java.net.IDN;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.bouncycastle.util.IPAddress;
import org.securekeeper.admin.CommandException;

/** The replicas that may ask for keys. */
public final class Roster {
  // A name is also part of file names in the owner's folder.
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._-]{0,63}");
  private static final Pattern LABEL = Pattern.compile("[a-z0-9_]([a-z0-9_-]*[a-z0-9_])?");

  record Replica(String name, List<String> hosts, Secret credential) {}

  private final Map<String, Replica> replicas;

  Roster(Map<String, Replica> replicas) {
    this.replicas = new TreeMap<>(replicas);
  }

  Map<String, Replica> replicas() {
    return Map.copyOf(replicas);
  }

  public List<String> names() {
    return List.copyOf(replicas.keySet());
  }

  /** The names and addresses that the replica's certificate lists. */
  public List<String> hosts(String name) {
    return get(name).hosts();
  }

  /** Whether clients know some replica by IP addresses alone. */
  boolean hasNamelessHost() {
    return replicas.values().stream()
        .anyMatch(each -> each.hosts().stream().allMatch(IPAddress::isValid));
  }

  Optional<Replica> find(String name) {
    return Optional.ofNullable(replicas.get(name));
  }

  Replica get(String name) {
    return find(name)
        .orElseThrow(
            () ->
                new CommandException(
                    "No replica is called \"" + name + "\". The roster has " + names() + "."));
  }

  /** A replica that is there already keeps its credential, and takes the new host names. */
  void add(String name, List<String> hosts) {
    if (!NAME.matcher(name).matches()) {
      throw new CommandException(
          "\""
              + name
              + "\" cannot name a replica. Use up to 64 letters, digits, '.', '_' and '-'.");
    }
    for (String other : replicas.keySet()) {
      if (!other.equals(name) && other.equalsIgnoreCase(name)) {
        throw new CommandException("The roster has \"" + other + "\". Spell the name that way.");
      }
    }
    if (hosts.isEmpty()) {
      throw new CommandException("Give the host names or addresses by which clients reach it.");
    }
    Secret credential = find(name).map(Replica::credential).orElseGet(Secret::generate);
    List<String> spelt = hosts.stream().map(Roster::canonicalHost).distinct().toList();
    replicas.put(name, new Replica(name, spelt, credential));
  }

  void remove(String name) {
    replicas.remove(get(name).name());
  }

  static String canonicalHost(String given) {
    String host = given.strip().replaceFirst("^\\[(.*)]$", "$1").replaceFirst("\\.$", "");
    if (IPAddress.isValid(host)) {
      return host;
    }
    try {
      String ascii = IDN.toASCII(host).toLowerCase(Locale.ROOT);
      List<String> labels = List.of(ascii.replaceFirst("^\\*\\.", "").split("\\.", -1));
      if (ascii.length() <= 253
          && labels.stream().allMatch(label -> LABEL.matcher(label).matches())
          && !labels.get(labels.size() - 1).matches("[0-9]+")) {
        return ascii;
      }
    } catch (IllegalArgumentException e) {
      throw notAHost(given);
    }
    throw notAHost(given);
  }

  private static CommandException notAHost(String given) {
    return new CommandException(
        "\"" + given + "\" is not a host name or an IP address. Give it without a port.");
  }
}
