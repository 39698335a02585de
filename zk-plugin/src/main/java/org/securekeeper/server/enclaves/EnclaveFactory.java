package org.securekeeper.server.enclaves;

import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.Backend;
import org.securekeeper.enclave.Enclave;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.server.provision.Founding;
import org.securekeeper.server.provision.Holding;

/** Makes enclaves, and holds the bundle that they all follow. Any thread may use it. */
public final class EnclaveFactory implements AutoCloseable {
  private static final int MAX_DISMISSED = 1024;

  private final Backend backend;
  private final long modelledEcallCycles;
  private final Set<KeyedEnclave> made =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
  private volatile @Nullable Bundle bundle;

  public EnclaveFactory(Backend backend, long modelledEcallCycles) {
    this.backend = backend;
    this.modelledEcallCycles = modelledEcallCycles;
  }

  public KeyedEnclave create() {
    KeyedEnclave enclave =
        new KeyedEnclave(Enclave.create(backend, modelledEcallCycles), this::bundle);
    try {
      enclave.catchUp();
      made.add(enclave);
      return enclave;
    } catch (EnclaveException e) {
      enclave.close();
      throw e;
    }
  }

  /** Ends every enclave, for a process that goes on without this replica. */
  @Override
  public void close() {
    List.copyOf(made).forEach(KeyedEnclave::close);
  }

  public @Nullable Bundle bundle() {
    return bundle;
  }

  public synchronized void install(
      ByteBuffer sealed, Holding holding, @Nullable Founding founding) {
    bundle = new Bundle(new SealedFile(sealed), holding, founding, List.of());
  }

  /** Past the enclave's limit, the epochs that were dismissed first are forgotten. */
  public synchronized void dismiss(Collection<Integer> epochs) {
    Bundle old = bundle;
    if (old != null) {
      Stream<Integer> all = Stream.concat(epochs.stream(), old.dismissed.stream());
      bundle =
          new Bundle(
              old.sealed,
              old.holding(),
              old.founding(),
              all.distinct().limit(MAX_DISMISSED).toList());
    }
  }
}
