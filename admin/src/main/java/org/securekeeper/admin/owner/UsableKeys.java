package org.securekeeper.admin.owner;

import java.security.PublicKey;
import java.security.interfaces.RSAPublicKey;
import java.util.List;
import org.bouncycastle.asn1.edec.EdECObjectIdentifiers;
import org.bouncycastle.asn1.pkcs.PKCSObjectIdentifiers;
import org.bouncycastle.asn1.sec.SECObjectIdentifiers;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.securekeeper.admin.CommandException;

/** The keys whose signatures the enclave's TLS can check. Others would fail with no explanation. */
final class UsableKeys {
  private UsableKeys() {}

  static void require(PublicKey key, String holder) {
    AlgorithmIdentifier id = SubjectPublicKeyInfo.getInstance(key.getEncoded()).getAlgorithm();
    boolean usable =
        key instanceof RSAPublicKey rsa
            ? id.getAlgorithm().equals(PKCSObjectIdentifiers.rsaEncryption)
                && rsa.getModulus().bitLength() >= 2048
                && rsa.getModulus().bitLength() <= 8192
            : id.getAlgorithm().equals(EdECObjectIdentifiers.id_Ed25519)
                || List.of(SECObjectIdentifiers.secp256r1, SECObjectIdentifiers.secp384r1).stream()
                    .anyMatch(curve -> curve.equals(id.getParameters()));
    if (!usable) {
      throw new CommandException(
          holder
              + " has a key that the enclave cannot check. It takes RSA of 2048 to 8192 bits,"
              + " P-256, P-384 and Ed25519.");
    }
  }
}
