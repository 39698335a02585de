package org.securekeeper.enclave;

import java.nio.ByteBuffer;
import org.securekeeper.base.UnavailableException;

/** Starts a signed image on SGX hardware, or under the SDK's simulator. */
final class SgxLauncher implements Launcher {
  /** More than the heap that an enclave starts with. */
  private static final int PROBE_BYTES = 1 << 20;

  private final Backend backend;
  private final EnclaveImage image;
  private long runtime;

  SgxLauncher(Backend backend, EnclaveImage image) {
    this.backend = backend;
    this.image = image;
  }

  @Override
  public byte[] measurement() {
    return image.measurement();
  }

  @Override
  public long launch() {
    return create(runtime());
  }

  @Override
  public byte[] targetInfo() {
    return backend == Backend.SGX ? Quotes.target() : new byte[0];
  }

  @Override
  public byte[] finishProof(byte[] proof) {
    return backend == Backend.SGX ? Quotes.of(proof) : proof;
  }

  private synchronized long runtime() {
    if (runtime == 0) {
      SgxHost host = SgxHost.local();
      if (backend == Backend.SGX) {
        host.requireSgx();
        host.requireDriver();
      }
      host.requireInstructions();
      long loaded = backend == Backend.SGX ? host.loadRuntime() : host.loadSimulator();
      requireGrowingHeap(loaded);
      runtime = loaded;
    }
    return runtime;
  }

  /** Without SGX2 an enclave starts well enough, and then dies of its first client. */
  private void requireGrowingHeap(long runtime) {
    long probe = create(runtime);
    ByteBuffer zeros = ByteBuffer.allocateDirect(PROBE_BYTES);
    int refusal = Bridge.call(probe, Op.LOAD.code, zeros, 0, PROBE_BYTES, zeros, 0, 0, 0);
    Bridge.destroy(probe);
    if (Fault.of(refusal) == Fault.DEAD) {
      throw new UnavailableException(
          "The enclave's heap cannot grow. That needs a CPU with SGX2, and Linux 6.0 or later.");
    }
  }

  private long create(long runtime) {
    long handle = Bridge.createSgx(runtime, image.content());
    if (handle < 0) {
      throw new UnavailableException(
          "Cannot start an enclave on %s (SGX status 0x%04x). %s"
              .formatted(backend, -handle, IntelErrors.ofLaunch((int) -handle)));
    }
    return handle;
  }
}
