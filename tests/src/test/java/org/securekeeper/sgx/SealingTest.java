package org.securekeeper.sgx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.enclave.Backend;
import org.securekeeper.enclave.Enclave;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.enclave.Fault;
import org.securekeeper.enclave.Op;

/** A replica's own sealed file, offered to fresh enclaves. */
@OnSimulator
class SealingTest {
  private static final int KEY_POLICY = Integer.BYTES + 2;
  private static final short MEASUREMENT_ALONE = 1;

  @Test
  void isBoundToTheMeasurementAndOpensOnNoOtherBackend() throws IOException {
    ByteBuffer sealed = sealedFile();
    assertThat(sealed.duplicate().order(ByteOrder.LITTLE_ENDIAN).getShort(KEY_POLICY))
        .isEqualTo(MEASUREMENT_ALONE);
    try (Enclave software = Enclave.create(Backend.SOFTWARE)) {
      assertThat(refusal(software, sealed)).hasFieldOrPropertyWithValue("fault", Fault.SEAL);
    }
  }

  @Test
  void opensOnlyIfNoByteHasChanged() throws IOException {
    ByteBuffer sealed = sealedFile();
    try (Enclave enclave = Enclave.create(Backend.SGX_SIM)) {
      for (int at = 0; at < sealed.capacity(); at++) {
        byte original = sealed.get(at);
        assertThat(refusal(enclave, sealed.put(at, (byte) (original ^ 1))))
            .as("byte %d", at)
            .hasFieldOrPropertyWithValue("fault", Fault.SEAL);
        sealed.put(at, original);
      }
      assertThat(enclave.call(Op.LOAD, sealed).remaining()).isPositive();
    }
  }

  private static EnclaveException refusal(Enclave enclave, ByteBuffer sealed) {
    return catchThrowableOfType(EnclaveException.class, () -> enclave.call(Op.LOAD, sealed));
  }

  private static ByteBuffer sealedFile() throws IOException {
    String name = HexFormat.of().formatHex(Backend.SGX_SIM.measurement()) + ".sealed";
    byte[] file = Files.readAllBytes(TestClusters.shared().replica(1).stateDir().resolve(name));
    return ByteBuffer.allocateDirect(file.length).put(file).flip();
  }
}
