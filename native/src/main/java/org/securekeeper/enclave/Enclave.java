package org.securekeeper.enclave;

import java.nio.ByteBuffer;
import org.securekeeper.base.UnavailableException;

/**
 * One instance of the trusted core. Any thread may call or close it: calls take turns on this
 * object's monitor, and a call after {@link #close} gets {@link Fault#DEAD}.
 *
 * <p>Buffers must be direct, which keeps sealed files off the Java heap.
 */
public final class Enclave implements AutoCloseable {
  private static final ByteBuffer NOTHING = ByteBuffer.allocateDirect(0);

  private final Backend backend;
  private final Launcher launcher;
  private final long modelledCycles;
  private long handle;
  private boolean kept;

  Enclave(Backend backend, Launcher launcher, long modelledCycles) {
    this.backend = backend;
    this.launcher = launcher;
    this.modelledCycles = modelledCycles;
    this.handle = launcher.launch();
  }

  /**
   * Starts an enclave. Under SGX that takes milliseconds, too long for an event loop.
   *
   * @throws UnavailableException if the backend cannot run here, or has no memory left
   */
  public static Enclave create(Backend backend) {
    return create(backend, 0);
  }

  /** For benchmarks: each call also spins for this many CPU cycles, in place of a real ecall. */
  public static Enclave create(Backend backend, long modelledCycles) {
    if (modelledCycles < 0) {
      throw new IllegalArgumentException("The modelled cycles of an ecall cannot be negative.");
    }
    return new Enclave(backend, backend.launcher(), modelledCycles);
  }

  public Backend backend() {
    return backend;
  }

  /**
   * Makes one call, with no allocation and no copy. It reads the input's remaining bytes, writes at
   * the output's position, and moves neither buffer's position or limit.
   *
   * @return the output's length. If that exceeds {@code output.remaining()}, nothing was written,
   *     and {@link Op#FETCH} must be the next call: hold this object's monitor over both
   * @throws EnclaveException if the enclave refuses
   */
  public synchronized int call(Op op, ByteBuffer input, ByteBuffer output) {
    if (!input.isDirect() || !output.isDirect() || output.isReadOnly()) {
      throw new IllegalArgumentException("An enclave needs direct buffers, and a writable output.");
    }
    if (handle == 0) {
      throw new EnclaveException(op, Fault.DEAD);
    }
    int result =
        Bridge.call(
            handle,
            op.code,
            input,
            input.position(),
            input.remaining(),
            output,
            output.position(),
            output.remaining(),
            modelledCycles);
    if (result < 0) {
      throw new EnclaveException(op, Fault.of(result));
    }
    return result;
  }

  /** Makes a call off the hot path, and returns its output in a new direct buffer of that size. */
  public synchronized ByteBuffer call(Op op, ByteBuffer input) {
    ByteBuffer output = ByteBuffer.allocateDirect(call(op, input, NOTHING));
    if (output.hasRemaining()) {
      call(Op.FETCH, NOTHING, output);
    }
    return output;
  }

  /**
   * Has the enclave make fresh keys, and returns evidence that binds them to the owner's key and
   * nonce. On hardware its proof is a DCAP quote.
   *
   * @throws UnavailableException if the host cannot make a quote
   */
  public byte[] attest(byte[] ownerKey, byte[] nonce) {
    byte[] target = launcher.targetInfo();
    ByteBuffer request =
        ByteBuffer.allocateDirect(
            3 * Integer.BYTES + ownerKey.length + nonce.length + target.length);
    request.putInt(ownerKey.length).put(ownerKey).putInt(nonce.length).put(nonce);
    request.putInt(target.length).put(target);

    ByteBuffer answer = call(Op.ATTEST, request.flip());
    byte[] claims = bytes(answer);
    int kind = answer.getInt();
    byte[] proof = launcher.finishProof(bytes(answer));

    ByteBuffer evidence =
        ByteBuffer.allocate(3 * Integer.BYTES + claims.length + proof.length + answer.remaining());
    return evidence
        .putInt(claims.length)
        .put(claims)
        .putInt(kind)
        .putInt(proof.length)
        .put(proof)
        .put(answer)
        .array();
  }

  /** In a guest, makes this the one enclave that outlives this process, unless it is closed. */
  public synchronized void keep() {
    if (backend.hasGuest() && !kept) {
      call(Op.KEEP, NOTHING, NOTHING);
      kept = true;
    }
  }

  /**
   * Becomes the enclave that was last kept, in place of a new one. Returns whether there is one.
   */
  public synchronized boolean resume() {
    kept = backend.hasGuest() && handle != 0 && tell(Op.RESUME);
    return kept;
  }

  /** Destroys the enclave with its keys, once a call under way has returned. May be repeated. */
  @Override
  public synchronized void close() {
    if (handle != 0) {
      if (kept) {
        tell(Op.RELEASE);
      }
      Bridge.destroy(handle);
      handle = 0;
    }
  }

  private boolean tell(Op op) {
    return Bridge.call(handle, op.code, NOTHING, 0, 0, NOTHING, 0, 0, 0) == 0;
  }

  private static byte[] bytes(ByteBuffer message) {
    byte[] field = new byte[message.getInt()];
    message.get(field);
    return field;
  }
}
