package org.securekeeper.server.provision;

import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Collection;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.ExplainedException;
import org.securekeeper.enclave.Backend;
import org.securekeeper.server.BundleSink;
import org.securekeeper.server.BundleSource;
import org.securekeeper.server.BundleStatus;
import org.securekeeper.server.Settings;
import org.securekeeper.server.StartupException;
import org.securekeeper.server.keys.BundleListener;
import org.securekeeper.server.keys.KeySupply;
import org.securekeeper.server.keys.Reporter;

/** Kept for released programs. The server itself uses {@link KeySupply}. */
@Deprecated
public final class Provisioner implements BundleSource {
  private final KeySupply supply;

  /**
   * @throws StartupException if the enrolment or the folder for sealed files cannot be used
   */
  public Provisioner(Settings settings, Backend backend) {
    try {
      supply =
          new KeySupply(
              backend, settings.enrolment(), settings.stateDir(), settings.attestationService());
    } catch (ExplainedException e) {
      throw new StartupException(String.valueOf(e.getMessage()), e);
    }
  }

  @Override
  public void start(BundleSink sink) {
    supply.start(
        new BundleListener() {
          @Override
          public void install(ByteBuffer sealed, Holding held, @Nullable Founding founding) {
            Instant end = Instant.ofEpochSecond(held.notAfter());
            sink.install(
                sealed, new BundleStatus(held.serial(), end, held.writeEpoch(), held.epochs()));
          }

          @Override
          public void waiting(String reason) {
            sink.waiting(reason);
          }

          @Override
          public void dismiss(Collection<Integer> epochs) {
            sink.dismiss(epochs);
          }
        },
        Reporter.NONE);
  }

  @Override
  public void unknownEpoch(int epoch) {
    supply.unknownEpoch(epoch);
  }

  @Override
  public void close() {
    supply.close();
  }
}
