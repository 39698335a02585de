package org.securekeeper.admin.owner;

import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.X509CRL;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.policy.Subject;
import org.securekeeper.evidence.Pem;

/**
 * Client CAs that someone else runs. A name stands for a family, such as a root and its
 * intermediates. A client chooses which chain it shows, so a revoked subject holds for the whole
 * family. A serial number holds for its issuer alone.
 */
public final class OutsideCas {
  /**
   * One that is no longer trusted has no certificates, and keeps its revocations.
   *
   * @param former the certificates that it has had, so that they cannot return under another name
   */
  record Family(List<String> certificates, List<Revocation> revocations, List<String> former) {
    Family {
      former = new ArrayList<>(former);
      certificates = new ArrayList<>(certificates);
      revocations = new ArrayList<>(revocations);
    }
  }

  /** Every enclave holds each revocation. */
  private static final int MAX_IMPORTED = 2000;

  private final Map<String, Family> families;

  OutsideCas(Map<String, Family> families) {
    this.families = new TreeMap<>(families);
  }

  Map<String, Family> families() {
    return Map.copyOf(families);
  }

  /** Reads a client's certificate, with any intermediates behind it. */
  public static List<X509Certificate> clientChain(Path file) throws IOException {
    List<X509Certificate> chain = Pem.certificates(file);
    if (chain.get(0).getBasicConstraints() >= 0) {
      throw new CommandException(file + " begins with a CA's certificate. Give the client's.");
    }
    return chain;
  }

  /** The trusted ones, by name. */
  public Map<String, List<X509Certificate>> byName() {
    Map<String, List<X509Certificate>> trusted = new TreeMap<>();
    families.forEach(
        (name, family) -> {
          if (!family.certificates().isEmpty()) {
            trusted.put(name, trusted(name));
          }
        });
    return trusted;
  }

  /**
   * The family's CAs that admit clients. An enclave looks no further up than the CA that it is
   * given, so one that has ended or is revoked takes those below it along.
   */
  List<X509Certificate> inForce(String name, Instant now) {
    List<X509Certificate> cas = trusted(name);
    List<X509Certificate> ever = new ArrayList<>(cas);
    family(name).former().forEach(each -> ever.add(Certificates.fromBase64(each)));
    List<X509Certificate> left = new ArrayList<>(cas);
    left.removeIf(
        ca ->
            ca.getNotAfter().toInstant().isBefore(now)
                || issuers(ca, ever)
                    .map(issuer -> Revocation.of(issuer, ca.getSerialNumber()))
                    .anyMatch(family(name).revocations()::contains));
    for (boolean shrunk = left.size() < cas.size(); shrunk; ) {
      List<X509Certificate> before = List.copyOf(left);
      shrunk =
          left.removeIf(
              ca ->
                  issuers(ca, cas).findAny().isPresent()
                      && issuers(ca, before).findAny().isEmpty());
    }
    return left;
  }

  List<Revocation> revocations(String name) {
    return List.copyOf(family(name).revocations());
  }

  public void trust(String name, List<X509Certificate> cas) {
    Clients.requireName(name);
    families.forEach(
        (other, family) -> {
          List<String> former = family.revocations().isEmpty() ? List.of() : family.former();
          List<X509Certificate> known =
              Stream.concat(family.certificates().stream(), former.stream())
                  .map(Certificates::fromBase64)
                  .toList();
          if (!other.equals(name) && related(cas, known)) {
            throw new CommandException(
                "This CA belongs with \"%s\", whose revocations must hold for it too. Use that name."
                    .formatted(other));
          }
        });
    List<String> stored =
        families
            .computeIfAbsent(name, key -> new Family(List.of(), List.of(), List.of()))
            .certificates();
    for (X509Certificate ca : cas) {
      family(name).former().remove(Certificates.toBase64(ca));
      if (!stored.contains(Certificates.toBase64(ca))) {
        stored.add(Certificates.toBase64(ca));
      }
    }
  }

  public List<String> describe() {
    return byName().entrySet().stream()
        .flatMap(
            it ->
                it.getValue().stream()
                    .map(
                        ca ->
                            "%s: %s, SHA-256 %s"
                                .formatted(
                                    it.getKey(),
                                    ca.getSubjectX500Principal().getName(),
                                    Certificates.fingerprint(ca))))
        .toList();
  }

  public void distrust(String name) {
    List<String> certificates = family(name).certificates();
    family(name).former().addAll(certificates);
    certificates.clear();
  }

  /** {@code proof} is empty, or a chain with that subject. */
  void revoke(String name, Subject subject, List<X509Certificate> proof) {
    if (!proof.isEmpty()) {
      requireIssued(name, proof);
    }
    subject.spellings().forEach(spelling -> add(name, Revocation.ofSubject(spelling)));
  }

  /** Revokes the first certificate of a chain. */
  void revoke(String name, List<X509Certificate> chain) {
    requireIssued(name, chain);
    X509Certificate issuer =
        issuers(chain.get(0), Stream.concat(trusted(name).stream(), chain.stream()).toList())
            .findFirst()
            .orElseThrow(() -> notIssued(name, chain));
    if (issuer.getPublicKey().equals(chain.get(0).getPublicKey())) {
      throw new CommandException(
          "The file begins with a root CA's certificate. Give the client's, or use 'trust remove-ca'.");
    }
    add(name, Revocation.of(issuer, chain.get(0).getSerialNumber()));
  }

  /** Revokes all that the lists name, and returns how many certificates that adds. */
  int revokeListed(String name, List<X509CRL> lists) {
    List<Revocation> known = family(name).revocations();
    Set<Revocation> added = new LinkedHashSet<>();
    for (X509CRL list : lists) {
      added.addAll(RevocationLists.read(list, name, trusted(name)));
    }
    known.forEach(added::remove);
    known.addAll(added);
    long count = known.stream().filter(Revocation::isByIssuer).count();
    if (!added.isEmpty() && count > MAX_IMPORTED) {
      throw new CommandException(
          "\"%s\" would have %d revocations, and the limit is %d. Issue this cluster's clients from an intermediate of their own, and trust only that."
              .formatted(name, count, MAX_IMPORTED));
    }
    return added.size();
  }

  private void requireIssued(String name, List<X509Certificate> chain) {
    // Under the wrong CA, a revocation would do nothing and look like success.
    if (chain.stream().flatMap(each -> issuers(each, trusted(name))).findAny().isEmpty()) {
      throw notIssued(name, chain);
    }
  }

  private static CommandException notIssued(String name, List<X509Certificate> chain) {
    return new CommandException(
        "\"%s\" did not issue this certificate; %s did. If that is its intermediate, append it to the file."
            .formatted(name, chain.get(0).getIssuerX500Principal().getName()));
  }

  private List<X509Certificate> trusted(String name) {
    return family(name).certificates().stream().map(Certificates::fromBase64).toList();
  }

  private static Stream<X509Certificate> issuers(X509Certificate of, List<X509Certificate> cas) {
    return cas.stream()
        .filter(ca -> ca.getSubjectX500Principal().equals(of.getIssuerX500Principal()))
        .filter(ca -> signed(ca, of));
  }

  private static boolean related(List<X509Certificate> some, List<X509Certificate> others) {
    for (X509Certificate one : some) {
      for (X509Certificate other : others) {
        if (one.getPublicKey().equals(other.getPublicKey())
            || signed(one, other)
            || signed(other, one)) {
          return true;
        }
      }
    }
    return false;
  }

  private void add(String name, Revocation revocation) {
    List<Revocation> revocations = family(name).revocations();
    if (!revocations.contains(revocation)) {
      revocations.add(revocation);
    }
  }

  private Family family(String name) {
    Family family = families.get(name);
    if (family == null) {
      throw new CommandException(
          "No outside CA is called \"" + name + "\". Trusted are " + byName().keySet() + ".");
    }
    return family;
  }

  private static boolean signed(X509Certificate ca, X509Certificate certificate) {
    try {
      certificate.verify(ca.getPublicKey());
      return true;
    } catch (GeneralSecurityException e) {
      return false;
    }
  }
}
