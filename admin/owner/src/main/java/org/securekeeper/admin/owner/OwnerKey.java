package org.securekeeper.admin.owner;

import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.bouncycastle.crypto.params.Ed25519PrivateKeyParameters;
import org.bouncycastle.crypto.params.Ed25519PublicKeyParameters;
import org.bouncycastle.crypto.signers.Ed25519Signer;
import org.bouncycastle.util.Arrays;

/**
 * The owner's Ed25519 key. Each kind of message is signed behind a context of its own, and no
 * context begins another, so a signed checkpoint can never pass for a grant.
 */
public final class OwnerKey {
  private static final byte[] CHECKPOINT =
      "securekeeper checkpoint 1".getBytes(StandardCharsets.US_ASCII);

  private static final byte[] BACKUP = "securekeeper backup 1".getBytes(StandardCharsets.US_ASCII);

  private final Ed25519PrivateKeyParameters key;
  private final List<String> former;

  /**
   * @param former the public keys that this one has replaced, in hex
   */
  OwnerKey(Secret seed, List<String> former) {
    this.former = former;
    key = new Ed25519PrivateKeyParameters(seed.reveal());
  }

  public byte[] publicKey() {
    return key.generatePublicKey().getEncoded();
  }

  public byte[] signCheckpoint(byte[] content) {
    return sign(Arrays.concatenate(CHECKPOINT, content));
  }

  public boolean signedCheckpoint(byte[] content, byte[] signature) {
    return signed(publicKey(), Arrays.concatenate(CHECKPOINT, content), signature);
  }

  /** Counts the keys that this one has replaced too, which a thief may have. */
  public boolean everSignedCheckpoint(byte[] content, byte[] signature) {
    return everSigned(Arrays.concatenate(CHECKPOINT, content), signature);
  }

  public byte[] signBackup(byte[] content) {
    return sign(Arrays.concatenate(BACKUP, content));
  }

  public boolean signedBackup(byte[] content, byte[] signature) {
    return everSigned(Arrays.concatenate(BACKUP, content), signature);
  }

  private boolean everSigned(byte[] message, byte[] signature) {
    return Stream.concat(Stream.of(publicKey()), former.stream().map(HexFormat.of()::parseHex))
        .anyMatch(each -> signed(each, message, signature));
  }

  private static boolean signed(byte[] publicKey, byte[] message, byte[] signature) {
    Ed25519Signer verifier = new Ed25519Signer();
    verifier.init(false, new Ed25519PublicKeyParameters(publicKey));
    verifier.update(message, 0, message.length);
    return verifier.verifySignature(signature);
  }

  byte[] signGrant(byte[] content) {
    return sign(Arrays.concatenate(grantContext(), content));
  }

  static byte[] grantContext() {
    return "securekeeper bundle 1".getBytes(StandardCharsets.US_ASCII);
  }

  private byte[] sign(byte[] message) {
    Ed25519Signer signer = new Ed25519Signer();
    signer.init(true, key);
    signer.update(message, 0, message.length);
    return signer.generateSignature();
  }
}
