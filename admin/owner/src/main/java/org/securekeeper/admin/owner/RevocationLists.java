package org.securekeeper.admin.owner;

import java.security.GeneralSecurityException;
import java.security.cert.CRLReason;
import java.security.cert.X509CRL;
import java.security.cert.X509CRLEntry;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.securekeeper.admin.CommandException;

/** Reads what an outside CA's revocation list (CRL) says about its clients and intermediates. */
final class RevocationLists {
  private RevocationLists() {}

  /** An old list is taken too: importing one only ever adds revocations. */
  static List<Revocation> read(X509CRL list, String name, List<X509Certificate> family) {
    String issuer = list.getIssuerX500Principal().getName();
    X509Certificate signer =
        family.stream()
            .filter(ca -> ca.getSubjectX500Principal().equals(list.getIssuerX500Principal()))
            .filter(ca -> signed(ca, list))
            .findFirst()
            .orElseThrow(
                () ->
                    new CommandException(
                        "\"%s\" did not sign this list, which names %s. If that is its intermediate, add it with 'trust add-ca'."
                            .formatted(name, issuer)));
    Set<? extends X509CRLEntry> entries =
        Objects.requireNonNullElse(list.getRevokedCertificates(), Set.of());
    if (entries.stream().anyMatch(entry -> entry.getCertificateIssuer() != null)) {
      throw new CommandException(
          "The list has entries for CAs other than %s. Import each CA's own list."
              .formatted(issuer));
    }
    return entries.stream()
        .filter(entry -> entry.getRevocationReason() != CRLReason.REMOVE_FROM_CRL)
        .map(X509CRLEntry::getSerialNumber)
        .sorted()
        .map(serial -> Revocation.of(signer, serial))
        .toList();
  }

  private static boolean signed(X509Certificate ca, X509CRL list) {
    try {
      list.verify(ca.getPublicKey());
      return true;
    } catch (GeneralSecurityException e) {
      return false;
    }
  }
}
