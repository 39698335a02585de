package org.securekeeper.admin.owner;

import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.security.PublicKey;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import javax.security.auth.x500.X500Principal;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.policy.KnownClients;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.server.provision.WireWriter;

/** Who may connect: the client CAs, what the owner's own has issued, and what is revoked. */
public final class Clients implements KnownClients {
  private static final int BY_SERIAL = 1;
  private static final int BY_SUBJECT = 2;

  record Issued(String name, String serial, long notAfter, boolean revoked) {}

  /** Of an outside CA. The value is a serial number in hex, or a subject. */
  private record Revocation(String ca, int kind, String value) {}

  private final Authority ca;
  private final List<Issued> issued = new ArrayList<>();
  private final Map<String, String> outsideCas = new TreeMap<>();
  private final List<Revocation> revocations = new ArrayList<>();

  Clients(Authority ca) {
    this.ca = ca;
  }

  /** The owner's own client CA. */
  public X509Certificate ca() {
    return ca.certificate();
  }

  /** Other trusted client CAs, by the name that the owner gave each. */
  public Map<String, X509Certificate> outsideCas() {
    Map<String, X509Certificate> cas = new TreeMap<>();
    outsideCas.forEach((name, stored) -> cas.put(name, Certificates.fromBase64(stored)));
    return cas;
  }

  /** Every name that was ever issued a certificate. {@link Authority#subject} gives its subject. */
  public List<String> names() {
    return issued.stream().map(Issued::name).distinct().sorted().toList();
  }

  @Override
  public Optional<Policy.Principal> issued(String name) {
    return issued.stream().anyMatch(each -> each.name().equals(name))
        ? Optional.of(principal(name))
        : Optional.empty();
  }

  @Override
  public boolean trusts(String caId) {
    return allCas().stream().map(Certificates::fingerprint).anyMatch(caId::equals);
  }

  /** Who a client of this name is, or will be once it is issued. */
  Policy.Principal principal(String name) {
    return new Policy.Principal(Certificates.fingerprint(ca()), Authority.subject(name).getName());
  }

  static boolean isName(String name) {
    return !name.isBlank()
        && name.equals(name.strip())
        && name.codePointCount(0, name.length()) <= 64
        && name.chars().noneMatch(Character::isISOControl);
  }

  static void requireName(String name) {
    if (!isName(name)) {
      throw new CommandException(
          "A client's name has 1 to 64 characters, no control character and no space at its ends.");
    }
  }

  List<Issued> certificates() {
    return List.copyOf(issued);
  }

  X509Certificate issue(String name, PublicKey key, Instant notAfter) {
    requireName(name);
    X509Certificate certificate = ca.issueClient(name, key, notAfter);
    issued.add(
        new Issued(name, hex(certificate.getSerialNumber()), notAfter.getEpochSecond(), false));
    return certificate;
  }

  boolean isIssuedAndNotRevoked(X509Certificate certificate) {
    String serial = hex(certificate.getSerialNumber());
    return issued.stream().anyMatch(each -> each.serial().equals(serial) && !each.revoked());
  }

  /**
   * Revokes by serial number, so that the name can have a new certificate after a stolen key.
   *
   * @return whether anything was left to revoke
   */
  boolean revoke(String name) {
    if (!names().contains(name)) {
      throw new CommandException(
          "No client is called \"" + name + "\". `securekeeper client list` shows the names.");
    }
    List<Issued> before = certificates();
    issued.replaceAll(
        each ->
            each.name().equals(name)
                ? new Issued(name, each.serial(), each.notAfter(), true)
                : each);
    return !before.equals(issued);
  }

  boolean revokeOutside(String caName, BigInteger serial) {
    return add(new Revocation(outsideId(caName), BY_SERIAL, hex(serial)));
  }

  boolean revokeOutside(String caName, X500Principal subject) {
    return add(new Revocation(outsideId(caName), BY_SUBJECT, subject.getName()));
  }

  void trustCa(String name, X509Certificate certificate) {
    String stored = Certificates.toBase64(certificate);
    if (!outsideCas.getOrDefault(name, stored).equals(stored)) {
      throw new CommandException("Another CA is called \"" + name + "\". Choose a new --name.");
    }
    // Revocations and policies name one CA, so a second entry for its key would get around them.
    for (X509Certificate other : allCas()) {
      if (!outsideCas.containsKey(name)
          && other.getPublicKey().equals(certificate.getPublicKey())) {
        throw new CommandException(
            "A CA with this key is trusted already: " + other.getSubjectX500Principal().getName());
      }
    }
    outsideCas.put(name, stored);
  }

  /** Its revocations stay, in case the CA is trusted again. */
  boolean distrustCa(String name) {
    return outsideCas.remove(name) != null;
  }

  /** Writes a bundle's client CAs and revocations. */
  void encode(WireWriter out, Instant now) {
    List<X509Certificate> cas = allCas();
    out.list(cas, (list, each) -> list.bytes(Certificates.der(each)));
    List<String> ids = cas.stream().map(Certificates::fingerprint).toList();
    List<Revocation> all = new ArrayList<>();
    for (Issued each : issued) {
      // An enclave's clock is never before its bundle's issue, so what has ended stays ended.
      if (each.revoked() && each.notAfter() >= now.getEpochSecond()) {
        all.add(new Revocation(ids.get(0), BY_SERIAL, each.serial()));
      }
    }
    revocations.stream().filter(each -> ids.contains(each.ca())).forEach(all::add);
    out.list(
        all,
        (list, each) ->
            list.bytes(HexFormat.of().parseHex(each.ca()))
                .i32(each.kind())
                .bytes(
                    each.kind() == BY_SERIAL
                        ? HexFormat.of().parseHex(each.value())
                        : each.value().getBytes(StandardCharsets.UTF_8)));
  }

  private List<X509Certificate> allCas() {
    List<X509Certificate> cas = new ArrayList<>(List.of(ca()));
    cas.addAll(outsideCas().values());
    return cas;
  }

  private boolean add(Revocation revocation) {
    return !revocations.contains(revocation) && revocations.add(revocation);
  }

  private String outsideId(String name) {
    X509Certificate certificate = outsideCas().get(name);
    if (certificate == null) {
      throw new CommandException(
          "No outside CA is called \"" + name + "\". Trusted are " + outsideCas.keySet() + ".");
    }
    return Certificates.fingerprint(certificate);
  }

  private static String hex(BigInteger serial) {
    return HexFormat.of().formatHex(serial.toByteArray());
  }
}
