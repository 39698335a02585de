package org.securekeeper.admin.owner;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.server.provision.Statement;

/** Makes statements as a ledger does, with the JDK's HMAC where the owner uses Bouncy Castle's. */
final class TestLedger {
  final UUID id = UUID.randomUUID();
  long cutoff = 1;
  List<UUID> seats = List.of(id);
  private final Keyset keys;
  private final long number;
  private final UUID generation;

  private TestLedger(Keyset keys, long number, UUID generation) {
    this.keys = keys;
    this.number = number;
    this.generation = generation;
  }

  /** One that has taken the tree as it stands. */
  static TestLedger planted(OwnerState owner) {
    return new TestLedger(owner.keyset(), 0, Statement.NO_GENERATION);
  }

  /** One of the generation in force. */
  static TestLedger current(OwnerState owner) {
    LedgerSetting ledger = owner.ledger();
    return new TestLedger(owner.keyset(), ledger.generations(), ledger.generation());
  }

  TestLedger withKeys(Keyset other) {
    return new TestLedger(other, number, generation);
  }

  Statement at(long committed, long head) throws Exception {
    return statement(committed, head, false);
  }

  Statement cleanAt(long committed, long head) throws Exception {
    return statement(committed, head, true);
  }

  byte[] date(long height, byte[] nonce) throws Exception {
    return signed("date", new FieldWriter().i64(number).id(generation).i64(height).raw(nonce));
  }

  static byte[] hash(long height) {
    byte[] hash = new byte[32];
    Arrays.fill(hash, (byte) height);
    return hash;
  }

  private Statement statement(long committed, long head, boolean clean) throws Exception {
    FieldWriter out = new FieldWriter().raw(ascii("SKH1")).id(id).i64(number).id(generation);
    for (long height : new long[] {committed, head}) {
      out.i64(height).i64(0x100 + height).raw(hash(height));
    }
    out.i64(cutoff).i64(100).i32(clean ? 1 : 0).list(seats, (seat, it) -> seat.i64(1).id(it));
    return Statement.decode(signed("statement", out));
  }

  private byte[] signed(String label, FieldWriter out) throws Exception {
    byte[] message = out.toBytes();
    // HKDF's two steps, for one block.
    byte[] extracted = hmac(HexFormat.of().parseHex(keys.clusterId()), keys.nameSecret().reveal());
    byte[] secret = hmac(extracted, ascii("securekeeper 1 ledger\1"));
    byte[] mac = hmac(hmac(secret, ascii(label)), message);
    return new FieldWriter().raw(message).raw(mac).toBytes();
  }

  private static byte[] hmac(byte[] key, byte[] message) throws GeneralSecurityException {
    Mac mac = Mac.getInstance("HmacSHA256");
    mac.init(new SecretKeySpec(key, "HmacSHA256"));
    return mac.doFinal(message);
  }

  private static byte[] ascii(String text) {
    return text.getBytes(US_ASCII);
  }
}
