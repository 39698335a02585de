package org.securekeeper.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.bouncycastle.util.Arrays.concatenate;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import javax.crypto.Cipher;
import javax.crypto.Mac;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.apache.zookeeper.common.PathUtils;
import org.bouncycastle.crypto.digests.SHA256Digest;
import org.bouncycastle.crypto.engines.AESEngine;
import org.bouncycastle.crypto.generators.HKDFBytesGenerator;
import org.bouncycastle.crypto.generators.KDFCounterBytesGenerator;
import org.bouncycastle.crypto.macs.CMac;
import org.bouncycastle.crypto.params.HKDFParameters;
import org.bouncycastle.crypto.params.KDFCounterParameters;
import org.cryptomator.siv.SivMode;

/** Stored format 1 as its page describes it. It shares no code and no library with the core. */
final class ReferenceFormat {
  private static final int HEADER = 29;
  private static final int INNER = 32;
  private static final Base64.Encoder BASE64URL = Base64.getUrlEncoder().withoutPadding();

  /** Data as hex, or {@code null} or {@code empty}; the bound version, or {@code none}. */
  record Payload(String data, String version, int padding) {}

  record Numbered(String path, Payload payload) {}

  private final byte[] clusterId;
  private final byte[] nameSecret;
  private final Map<Integer, byte[]> epochs = new HashMap<>();

  ReferenceFormat(byte[] keyset) {
    ByteBuffer in = ByteBuffer.wrap(keyset);
    clusterId = bytes(in);
    nameSecret = bytes(in);
    in.getInt();
    for (int left = in.getInt(); left > 0; left--) {
      epochs.put(in.getInt(), bytes(in));
    }
  }

  String encode(String path) {
    StringBuilder stored = new StringBuilder();
    List<String> parents = new ArrayList<>();
    for (String chunk : chunks(path)) {
      byte[] sealed = sealName(parents, chunk);
      stored.append('/');
      stored.append(
          isPlain(parents, chunk)
              ? chunk
              : BASE64URL.encodeToString(concatenate(new byte[] {1}, sealed)));
      parents.add(chunk);
    }
    return stored.isEmpty() ? "/" : stored.toString();
  }

  /** Decrypts leniently, and then insists that the path encodes to the same text. */
  String decode(String stored) throws GeneralSecurityException {
    List<String> parents = new ArrayList<>();
    for (String chunk : chunks(stored)) {
      if (isPlain(parents, chunk)) {
        parents.add(chunk);
        continue;
      }
      byte[] sealed = Base64.getUrlDecoder().decode(chunk);
      require(sealed.length > 1);
      byte[] key = derive(nameSecret, "name", 64);
      byte[] padded =
          new SivMode()
              .decrypt(
                  ctrKey(key),
                  macKey(key),
                  Arrays.copyOfRange(sealed, 1, sealed.length),
                  new byte[] {1},
                  tagOf(parents));
      parents.add(new String(padded, UTF_8).replace("\0", ""));
    }
    String path = "/" + String.join("/", parents);
    PathUtils.validatePath(path);
    require(encode(path).equals(stored));
    return path;
  }

  Payload open(String path, int version, byte[] envelope) throws GeneralSecurityException {
    Payload payload = payload(decrypt(1, "payload", path, envelope));
    require(Set.of("none", Integer.toString(version)).contains(payload.version()));
    return payload;
  }

  Numbered number(int number, byte[] blob) throws GeneralSecurityException {
    ByteBuffer in = decrypt(2, "pending", "", blob);
    String prefix = new String(bytes(in), UTF_8);
    int room =
        chunks(prefix + "0".repeat(10)).stream()
            .mapToInt(chunk -> 1 + pad(chunk.getBytes(UTF_8)).length)
            .sum();
    require(prefix.getBytes(UTF_8).length + bytes(in).length == room);
    return new Numbered(prefix + String.format(Locale.ROOT, "%010d", number), payload(in));
  }

  static String digestId(String login) throws GeneralSecurityException {
    byte[] hash = MessageDigest.getInstance("SHA-1").digest(login.getBytes(UTF_8));
    return login.substring(0, login.indexOf(':') + 1) + Base64.getEncoder().encodeToString(hash);
  }

  String mappedLogin(String digestId) throws GeneralSecurityException {
    Mac mac = Mac.getInstance("HmacSHA256");
    mac.init(new SecretKeySpec(derive(nameSecret, "credential password", 32), "HmacSHA256"));
    return hide("digest", digestId)
        + ":"
        + BASE64URL.encodeToString(mac.doFinal(digestId.getBytes(UTF_8)));
  }

  String hide(String scheme, String id) {
    byte[] key = derive(nameSecret, "credential id", 64);
    byte[] padded = pad(concatenate(id.getBytes(UTF_8), new byte[] {(byte) 0x80}));
    return BASE64URL.encodeToString(
        new SivMode().encrypt(ctrKey(key), macKey(key), padded, scheme.getBytes(UTF_8)));
  }

  private static boolean isPlain(List<String> parents, String chunk) {
    List<String> referred = referred(parents);
    boolean inQuota = referred.size() < parents.size();
    return (referred.isEmpty() && chunk.equals("zookeeper"))
        || (referred.equals(List.of("zookeeper")) && Set.of("config", "quota").contains(chunk))
        || (inQuota && Set.of("zookeeper_limits", "zookeeper_stats").contains(chunk));
  }

  private static List<String> referred(List<String> path) {
    boolean quota = path.size() >= 2 && path.subList(0, 2).equals(List.of("zookeeper", "quota"));
    return quota ? referred(path.subList(2, path.size())) : path;
  }

  private byte[] tagOf(List<String> path) {
    List<String> node = referred(path);
    int last = node.size() - 1;
    return last < 0
        ? new byte[16]
        : Arrays.copyOf(sealName(node.subList(0, last), node.get(last)), 16);
  }

  private byte[] sealName(List<String> parents, String chunk) {
    byte[] key = derive(nameSecret, "name", 64);
    return new SivMode()
        .encrypt(
            ctrKey(key), macKey(key), pad(chunk.getBytes(UTF_8)), new byte[] {1}, tagOf(parents));
  }

  private ByteBuffer decrypt(int kind, String label, String path, byte[] sealed)
      throws GeneralSecurityException {
    require(sealed.length >= HEADER && sealed[0] == kind);
    byte[] info = concatenate(label.getBytes(UTF_8), Arrays.copyOfRange(sealed, 1, 5));
    byte[] epochKey = derive(epochs.get(ByteBuffer.wrap(sealed).getInt(1)), info, 32);

    // XAES-256-GCM is NIST's counter KDF over the nonce's first half, then GCM with the second.
    KDFCounterBytesGenerator kdf = new KDFCounterBytesGenerator(new CMac(AESEngine.newInstance()));
    kdf.init(
        new KDFCounterParameters(
            epochKey, concatenate(new byte[] {'X', 0}, Arrays.copyOfRange(sealed, 5, 17)), 16));
    byte[] key = new byte[32];
    kdf.generateBytes(key, 0, key.length);
    Cipher gcm = Cipher.getInstance("AES/GCM/NoPadding");
    gcm.init(
        Cipher.DECRYPT_MODE,
        new SecretKeySpec(key, "AES"),
        new GCMParameterSpec(128, sealed, 17, 12));
    gcm.updateAAD(sealed, 0, HEADER);
    gcm.updateAAD(path.getBytes(UTF_8));
    return ByteBuffer.wrap(gcm.doFinal(sealed, HEADER, sealed.length - HEADER));
  }

  private static Payload payload(ByteBuffer in) throws GeneralSecurityException {
    int flags = in.getInt();
    int version = in.getInt();
    int padding = in.getInt();
    in.position(in.position() + INNER - 12);
    require((flags & 0xfffc) == 0 && padding >= 0 && padding <= in.remaining());
    byte[] data = new byte[in.remaining() - padding];
    in.get(data);
    boolean isNull = (flags & 1) != 0;
    require(!isNull || data.length == 0);
    String text = data.length > 0 ? HexFormat.of().formatHex(data) : isNull ? "null" : "empty";
    return new Payload(text, (flags & 2) != 0 ? Integer.toString(version) : "none", padding);
  }

  private byte[] derive(byte[] secret, String label, int length) {
    return derive(secret, label.getBytes(UTF_8), length);
  }

  private byte[] derive(byte[] secret, byte[] label, int length) {
    HKDFBytesGenerator hkdf = new HKDFBytesGenerator(new SHA256Digest());
    hkdf.init(
        new HKDFParameters(
            secret, clusterId, concatenate("securekeeper 1 ".getBytes(UTF_8), label)));
    byte[] key = new byte[length];
    hkdf.generateBytes(key, 0, length);
    return key;
  }

  private static byte[] macKey(byte[] sivKey) {
    return Arrays.copyOfRange(sivKey, 0, 32);
  }

  private static byte[] ctrKey(byte[] sivKey) {
    return Arrays.copyOfRange(sivKey, 32, 64);
  }

  private static List<String> chunks(String path) {
    return path.equals("/") ? List.of() : List.of(path.substring(1).split("/", -1));
  }

  private static byte[] pad(byte[] bytes) {
    return Arrays.copyOf(bytes, (bytes.length + 15) / 16 * 16);
  }

  private static byte[] bytes(ByteBuffer in) {
    byte[] bytes = new byte[in.getInt()];
    in.get(bytes);
    return bytes;
  }

  private static void require(boolean rule) throws GeneralSecurityException {
    if (!rule) {
      throw new GeneralSecurityException("not stored format 1");
    }
  }
}
