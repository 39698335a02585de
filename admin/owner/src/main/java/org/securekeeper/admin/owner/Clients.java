package org.securekeeper.admin.owner;

import java.math.BigInteger;
import java.security.PublicKey;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.policy.KnownClients;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.base.SafeText;

/** Who may connect: the client CAs, what the owner's own has issued, and what is revoked. */
public final class Clients implements KnownClients {
  public record Issued(String name, String serial, long notAfter, boolean revoked) {}

  /**
   * What is left of the client CAs that were replaced.
   *
   * @param previous the certificate of the one that is still trusted, in Base64
   * @param issuedBefore how many of the issued certificates are older than the current CA
   * @param formerIds name clients in old audit records and values
   */
  record Handover(@Nullable String previous, int issuedBefore, List<String> formerIds) {
    static final Handover NONE = new Handover(null, 0, List.of());
  }

  private Authority ca;
  private Handover handover;
  private final List<Issued> issued;
  private final OutsideCas outside;

  Clients(Authority ca, List<Issued> issued, OutsideCas outside, Handover handover) {
    this.handover = handover;
    this.ca = ca;
    this.issued = new ArrayList<>(issued);
    this.outside = outside;
  }

  Authority authority() {
    return ca;
  }

  /** The owner's own client CA. */
  public X509Certificate ca() {
    return ca.certificate();
  }

  public OutsideCas outside() {
    return outside;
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

  /** For a first policy: no client exists yet, so it may name any that could be issued. */
  public KnownClients future() {
    return new KnownClients() {
      @Override
      public Optional<Policy.Principal> issued(String name) {
        return Optional.of(name).filter(Clients::isName).map(Clients.this::principal);
      }

      @Override
      public boolean trusts(String ca) {
        return Clients.this.trusts(ca);
      }
    };
  }

  /** Who a client of this name is, or will be once it is issued. */
  Policy.Principal principal(String name) {
    return new Policy.Principal(Certificates.fingerprint(ca()), Authority.subject(name).getName());
  }

  static boolean isName(String name) {
    return !name.isBlank()
        && name.equals(name.strip())
        && name.codePointCount(0, name.length()) <= 64
        && SafeText.unseen(name).isEmpty();
  }

  static void requireName(String name) {
    if (!isName(name)) {
      throw new CommandException(
          "A name has 1 to 64 characters, no unseen or control character and no space at its ends.");
    }
  }

  public List<Issued> certificates() {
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
    return issued.stream()
        .skip(handover.issuedBefore())
        .anyMatch(each -> each.serial().equals(serial) && !each.revoked());
  }

  /** Whether the name has a certificate of the current CA that will still work at that time. */
  boolean worksAt(String name, Instant time) {
    return issued.stream()
        .skip(handover.issuedBefore())
        .anyMatch(
            it -> it.name().equals(name) && !it.revoked() && it.notAfter() > time.getEpochSecond());
  }

  List<String> describeUnrevoked() {
    return issued.stream()
        .filter(it -> !it.revoked())
        .map(it -> it.name() + ", certificate " + it.serial())
        .toList();
  }

  Handover handover() {
    return handover;
  }

  /** Of every client CA that the owner has had. */
  List<String> ownCaIds() {
    return Stream.concat(handover.formerIds().stream(), Stream.of(Certificates.fingerprint(ca())))
        .toList();
  }

  void handOverTo(Authority next) {
    handover = new Handover(ca.certificateBase64(), issued.size(), ownCaIds());
    ca = next;
  }

  void endHandover(Instant now) {
    issued
        .subList(0, handover.issuedBefore())
        .replaceAll(
            it ->
                new Issued(
                    it.name(),
                    it.serial(),
                    Math.min(it.notAfter(), now.getEpochSecond() - 1),
                    it.revoked()));
    handover = new Handover(null, handover.issuedBefore(), handover.formerIds());
  }

  List<String> onlyUnderPreviousCa(Instant now) {
    Set<String> names = new TreeSet<>();
    issued.stream()
        .limit(handover.issuedBefore())
        .filter(each -> !each.revoked() && each.notAfter() > now.getEpochSecond())
        .forEach(each -> names.add(each.name()));
    issued.stream().skip(handover.issuedBefore()).forEach(each -> names.remove(each.name()));
    return List.copyOf(names);
  }

  /** The policy names clients under the current CA alone. */
  Policy underBothCas(Policy policy) {
    List<String> ids = ownCas().stream().map(Certificates::fingerprint).toList();
    return ids.size() == 1 ? policy : policy.movedTo(ids.get(0), ids.get(1), true);
  }

  /** Revokes by serial number, so that the name can have a new certificate after a stolen key. */
  void revoke(String name) {
    revoke(name, each -> true);
  }

  /** Revokes one certificate of a name. Its serial number is in hex, as any tool prints it. */
  void revoke(String name, String serial) {
    String digits = serial.strip().replaceAll("(?i)^(serial=|0x)|:", "");
    Predicate<Issued> chosen =
        each ->
            digits.matches("\\p{XDigit}+")
                && new BigInteger(digits, 16).equals(new BigInteger(each.serial(), 16));
    if (issued.stream().filter(chosen).noneMatch(each -> each.name().equals(name))) {
      throw new CommandException(
          "\"%s\" has no certificate with the serial number %s. 'securekeeper client list' shows them."
              .formatted(name, serial));
    }
    revoke(name, chosen);
  }

  private void revoke(String name, Predicate<Issued> chosen) {
    if (!names().contains(name)) {
      throw new CommandException(
          "No client is called \"" + name + "\". 'securekeeper client list' shows the names.");
    }
    issued.replaceAll(
        each ->
            each.name().equals(name) && chosen.test(each)
                ? new Issued(name, each.serial(), each.notAfter(), true)
                : each);
  }

  /** Writes a bundle's client CAs and revocations. */
  void encode(FieldWriter out, Instant now) {
    List<X509Certificate> own = ownCas();
    List<byte[]> revoked = new ArrayList<>();
    for (Issued each : issued) {
      // An enclave's clock is never before its bundle's issue, so what has ended stays ended.
      if (each.revoked() && each.notAfter() >= now.getEpochSecond()) {
        Revocation.of(new BigInteger(each.serial(), 16)).encode(own).forEach(revoked::add);
      }
    }
    List<X509Certificate> cas = new ArrayList<>(own);
    for (String name : outside.byName().keySet()) {
      List<X509Certificate> family = outside.inForce(name, now);
      cas.addAll(family);
      outside.revocations(name).forEach(each -> each.encode(family).forEach(revoked::add));
    }
    out.list(cas, (list, each) -> list.bytes(Certificates.der(each)));
    out.list(revoked, FieldWriter::raw);
  }

  /** An enclave takes the first for the one that certifies the {@link OwnerClient}. */
  List<X509Certificate> ownCas() {
    String previous = handover.previous();
    return previous == null ? List.of(ca()) : List.of(ca(), Certificates.fromBase64(previous));
  }

  private List<X509Certificate> allCas() {
    List<X509Certificate> cas = new ArrayList<>(ownCas());
    outside.byName().values().forEach(cas::addAll);
    return cas;
  }

  private static String hex(BigInteger serial) {
    return HexFormat.of().formatHex(serial.toByteArray());
  }
}
