package org.securekeeper.admin.owner;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.net.ProtocolException;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.bouncycastle.crypto.digests.SHA256Digest;
import org.bouncycastle.crypto.generators.HKDFBytesGenerator;
import org.bouncycastle.crypto.macs.HMac;
import org.bouncycastle.crypto.params.HKDFParameters;
import org.bouncycastle.crypto.params.KeyParameter;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.server.provision.Note;
import org.securekeeper.server.provision.Statement;

/** The storage secrets: one for names, and one for each key epoch. Immutable. */
public final class Keyset {
  private final String clusterId;
  private final Secret nameSecret;
  private final int writeEpoch;
  private final TreeMap<Integer, Secret> epochs;

  /** By their labels. Each call to a witness needs three. */
  private final Map<String, byte[]> ledgerKeys = new ConcurrentHashMap<>();

  Keyset(String clusterId, Secret nameSecret, int writeEpoch, Map<Integer, Secret> epochs) {
    this.clusterId = clusterId;
    this.nameSecret = nameSecret;
    this.writeEpoch = writeEpoch;
    this.epochs = new TreeMap<>(epochs);
  }

  static Keyset generate(String clusterId, int epoch) {
    return new Keyset(clusterId, Secret.generate(), epoch, Map.of(epoch, Secret.generate()));
  }

  /** New secrets for the same cluster, to pass to {@link OwnerState#retireKeys}. */
  public Keyset successor() {
    return generate(clusterId, newestEpoch() + 1);
  }

  /** The keyset as a bundle carries it. These bytes are the keys to all data. */
  public byte[] encode() {
    return new FieldWriter()
        .bytes(HexFormat.of().parseHex(clusterId))
        .bytes(nameSecret.reveal())
        .i32(writeEpoch)
        .list(epochs.entrySet(), (out, e) -> out.i32(e.getKey()).bytes(e.getValue().reveal()))
        .toBytes();
  }

  public int writeEpoch() {
    return writeEpoch;
  }

  /** In ascending order. */
  public List<Integer> epochs() {
    return List.copyOf(epochs.keySet());
  }

  public String clusterId() {
    return clusterId;
  }

  /** Whether one of this cluster's enclaves made the statement. docs/formats.md has the keys. */
  boolean vouchesFor(Statement statement) {
    return isSigned("statement", statement.signed());
  }

  byte[] sign(Note note) {
    return sign("note", note.encode());
  }

  /** Appends the HMAC under one of the keys that the service shares with the ledgers. */
  byte[] sign(String label, byte[] fields) {
    return new FieldWriter().raw(fields).raw(ledgerMac(label, fields)).toBytes();
  }

  /** Empty unless one of this cluster's witnesses made the note. */
  Optional<Note> open(byte[] note) {
    try {
      return isSigned("note", note) ? Optional.of(Note.decode(note)) : Optional.empty();
    } catch (ProtocolException e) {
      return Optional.empty();
    }
  }

  boolean isSigned(String label, byte[] signed) {
    int end = signed.length - Statement.MAC_LENGTH;
    return end >= 0
        && MessageDigest.isEqual(
            ledgerMac(label, Arrays.copyOf(signed, end)),
            Arrays.copyOfRange(signed, end, signed.length));
  }

  private byte[] ledgerMac(String label, byte[] message) {
    return hmac(ledgerKeys.computeIfAbsent(label, this::ledgerKey), message);
  }

  private byte[] ledgerKey(String label) {
    return hmac(derive(nameSecret, "ledger", new byte[0]), label.getBytes(US_ASCII));
  }

  /** A key as docs/formats.md derives them, unless this keyset lacks the epoch. */
  Optional<byte[]> derive(int epoch, String label, byte[] suffix) {
    return Optional.ofNullable(epochs.get(epoch)).map(secret -> derive(secret, label, suffix));
  }

  private byte[] derive(Secret secret, String label, byte[] suffix) {
    byte[] info =
        new FieldWriter().raw(("securekeeper 1 " + label).getBytes(US_ASCII)).raw(suffix).toBytes();
    HKDFBytesGenerator hkdf = new HKDFBytesGenerator(new SHA256Digest());
    hkdf.init(new HKDFParameters(secret.reveal(), HexFormat.of().parseHex(clusterId), info));
    byte[] key = new byte[32];
    hkdf.generateBytes(key, 0, key.length);
    return key;
  }

  static byte[] hmac(byte[] key, byte[] message) {
    HMac mac = new HMac(new SHA256Digest());
    mac.init(new KeyParameter(key));
    mac.update(message, 0, message.length);
    byte[] tag = new byte[mac.getMacSize()];
    mac.doFinal(tag, 0);
    return tag;
  }

  Secret nameSecret() {
    return nameSecret;
  }

  Map<Integer, Secret> secrets() {
    return Map.copyOf(epochs);
  }

  int newestEpoch() {
    return epochs.lastKey();
  }

  /** Whether a rotation has passed its first stage only. */
  public boolean rotating() {
    return writeEpoch < newestEpoch();
  }

  Keyset reading(int epoch) {
    Map<Integer, Secret> more = new TreeMap<>(epochs);
    more.putIfAbsent(epoch, Secret.generate());
    return new Keyset(clusterId, nameSecret, writeEpoch, more);
  }

  boolean hasAllOf(Keyset other) {
    return nameSecret.equals(other.nameSecret)
        && epochs.entrySet().containsAll(other.epochs.entrySet());
  }

  /** Adds those of the other's epochs whose numbers are free, if both have one name secret. */
  Keyset with(Keyset other) {
    Map<Integer, Secret> all =
        new TreeMap<>(nameSecret.equals(other.nameSecret) ? other.epochs : Map.of());
    all.putAll(epochs);
    return new Keyset(clusterId, nameSecret, writeEpoch, all);
  }

  /** Never goes back: another command may have finished a later rotation meanwhile. */
  Keyset writing(int epoch) {
    return epoch > writeEpoch && epochs.containsKey(epoch)
        ? new Keyset(clusterId, nameSecret, epoch, epochs)
        : this;
  }
}
