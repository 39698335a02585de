package org.securekeeper.server.provision;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;

/**
 * The owner's answer to a {@link Request}. A part that does not apply is empty, so an answer with
 * nothing but a serial says that the replica is up to date. Each {@code with} sets a part in place.
 */
public final class Answer {
  public static final int MAX_BYTES = (32 << 20) + Custody.MAX_DEPOSIT_BYTES;

  private static final String MAGIC = "SKA";

  private final long serial;
  private String refusal = "";
  private byte[] nonce = {};
  private byte[] grant = {};
  private List<Integer> dismissed = List.of();
  private byte[] lastSeen = {};
  private byte[] receipt = {};
  private byte[] deposit = {};
  private byte[] heartbeat = {};
  private int wantsFrom = -1;
  private long collected;

  private Answer(long serial) {
    this.serial = serial;
  }

  public static Answer current(long serial, List<Integer> dismissed) {
    Answer answer = new Answer(serial);
    answer.dismissed = dismissed;
    return answer;
  }

  public static Answer refused(long serial, String reason) {
    Answer answer = new Answer(serial);
    answer.refusal = reason;
    return answer;
  }

  /** Asks for the replica's deposit from this offset on, and decides nothing. */
  public static Answer wanting(int offset) {
    Answer answer = new Answer(0);
    answer.wantsFrom = offset;
    return answer;
  }

  /** Negative unless the owner wants a piece of the deposit. */
  public int wantsFrom() {
    return wantsFrom;
  }

  /** The owner's, or 0 for a stranger. */
  public long serial() {
    return serial;
  }

  public boolean isRefusal() {
    return !refusal.isEmpty();
  }

  /** Why the replica gets no bundle. */
  public String refusal() {
    return refusal;
  }

  /** Those of the request's unknown epochs that the owner does not have either. */
  public List<Integer> dismissed() {
    return dismissed;
  }

  /** A challenge, for the next request to answer with evidence. */
  public byte[] nonce() {
    return nonce;
  }

  public Answer withChallenge(byte[] challenge) {
    nonce = challenge;
    return this;
  }

  /** A bundle, which only the attested enclave can open. */
  public byte[] grant() {
    return grant;
  }

  public Answer withGrant(byte[] bundle) {
    grant = bundle;
    return this;
  }

  /** This and the next two go into the replica's {@link Custody}. */
  public byte[] receipt() {
    return receipt;
  }

  public byte[] deposit() {
    return deposit;
  }

  public byte[] heartbeat() {
    return heartbeat;
  }

  public Answer withDeposit(byte[] state, byte[] itsReceipt) {
    deposit = state;
    receipt = itsReceipt;
    return this;
  }

  public Answer withHeartbeat(byte[] signed) {
    heartbeat = signed;
    return this;
  }

  /** The highest statement that the owner has seen. */
  public byte[] lastSeen() {
    return lastSeen;
  }

  public Answer withLastSeen(byte[] statement) {
    lastSeen = statement;
    return this;
  }

  /** How many bytes the owner has of the file that the request's piece of the trail is from. */
  public long collected() {
    return collected;
  }

  public Answer withCollected(long bytes) {
    collected = bytes;
    return this;
  }

  public byte[] encode() {
    return Protocol.begin(MAGIC, Protocol.VERSION)
        .i64(serial)
        .string(refusal)
        .bytes(nonce)
        .bytes(grant)
        .list(dismissed, FieldWriter::i32)
        .bytes(lastSeen)
        .bytes(receipt)
        .bytes(deposit)
        .bytes(heartbeat)
        .i32(wantsFrom)
        .i64(collected)
        .toBytes();
  }

  /** An answer of another version is a refusal that says who must upgrade. */
  public static Answer decode(ByteBuffer message) throws ProtocolException {
    FieldReader in = new FieldReader(message);
    Optional<String> mismatch =
        Protocol.mismatch(Protocol.VERSION, Protocol.expect(in, MAGIC, "an owner's answer"));
    if (mismatch.isPresent()) {
      return refused(0, mismatch.get());
    }
    Answer answer = new Answer(in.i64());
    answer.refusal = in.text(64 * 1024);
    answer.nonce = in.bytes();
    answer.grant = in.bytes();
    answer.dismissed = in.integers();
    answer.lastSeen = in.bytes();
    answer.receipt = in.bytes();
    answer.deposit = in.bytes();
    answer.heartbeat = in.bytes();
    answer.wantsFrom = in.i32();
    answer.collected = in.i64();
    in.end();
    if ((answer.nonce.length != 0 && answer.nonce.length != 32)
        || answer.receipt.length > Request.MAX_RECEIPT_BYTES
        || answer.dismissed.size() > Request.MAX_UNKNOWN_EPOCHS) {
      throw new ProtocolException("its challenge, receipt or list of epochs has the wrong length");
    }
    return answer;
  }
}
