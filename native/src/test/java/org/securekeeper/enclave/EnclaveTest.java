package org.securekeeper.enclave;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** The binding and the boundary, on each backend that runs without SGX hardware. */
@ParameterizedClass
@MethodSource("backends")
class EnclaveTest {
  @Parameter Backend backend;
  private Enclave enclave;

  static List<Backend> backends() {
    return System.getenv().getOrDefault("SGX_SDK", "").isEmpty()
        ? List.of(Backend.SOFTWARE, Backend.NITRO_SIM)
        : List.of(Backend.SOFTWARE, Backend.NITRO_SIM, Backend.SGX_SIM);
  }

  @BeforeEach
  void create() {
    enclave = Enclave.create(backend);
  }

  @AfterEach
  void close() {
    enclave.close();
  }

  @Test
  void evidenceNamesItsBackendAndBindsTheClaimsToTheMeasurement() throws Exception {
    byte[] owner = filled(1);
    byte[] nonce = filled(2);
    ByteBuffer evidence = ByteBuffer.wrap(enclave.attest(owner, nonce));

    byte[] claims = new byte[evidence.getInt()];
    evidence.get(claims);
    assertThat(claims).containsSequence(owner).containsSequence(nonce);
    assertThat(evidence.getInt())
        .isEqualTo(
            Map.of(Backend.SOFTWARE, 1, Backend.SGX_SIM, 2, Backend.NITRO_SIM, 5).get(backend));
    byte[] proof = new byte[evidence.getInt()];
    evidence.get(proof);
    assertThat(proof)
        .hasSize(96)
        .startsWith(backend.measurement())
        .endsWith(MessageDigest.getInstance("SHA-512").digest(claims));
    assertThat(evidence.getInt()).as("the hybrid key's length").isEqualTo(1216);
  }

  @Test
  void eachEnclaveMakesKeysOfItsOwn() {
    Set<String> seen = new HashSet<>();
    for (int i = 0; i < 10; i++) {
      try (Enclave another = Enclave.create(backend)) {
        seen.add(HexFormat.of().formatHex(another.attest(filled(1), filled(2))));
      }
    }
    assertThat(seen).hasSize(10);
  }

  @Test
  void callKeepsToTheRemainingBytesOfBothBuffers() {
    ByteBuffer input = ByteBuffer.allocateDirect(100).position(3);
    input.putInt(32).put(filled(1)).putInt(32).put(filled(2)).putInt(0).flip().position(3);
    int length = enclave.call(Op.ATTEST, input, direct(0));
    assertThat(input.position()).isEqualTo(3);

    ByteBuffer output = direct(length + 10).position(5).limit(5 + length - 1);
    assertThat(enclave.call(Op.FETCH, direct(0), output)).isEqualTo(length);
    assertThat(output.duplicate().clear()).isEqualTo(direct(length + 10));

    assertThat(enclave.call(Op.FETCH, direct(0), output.limit(5 + length))).isEqualTo(length);
    assertThat(output).isEqualTo(enclave.call(Op.FETCH, direct(0)));
    assertThat(output.clear().slice(0, 5)).isEqualTo(direct(5));
    assertThat(output.slice(5 + length, 5)).isEqualTo(direct(5));
  }

  @Test
  void bridgeRefusesRangesOutsideTheirBuffer() {
    long handle = backend.launcher().launch();
    ByteBuffer eight = direct(8);
    for (int[] range : new int[][] {{0, 9}, {8, 1}, {-1, 4}, {0, -1}, {Integer.MAX_VALUE, 2}}) {
      int reading = Bridge.call(handle, Op.LOAD.code, eight, range[0], range[1], eight, 0, 0, 0);
      int writing = Bridge.call(handle, Op.LOAD.code, eight, 0, 0, eight, range[0], range[1], 0);
      assertThat(List.of(Fault.of(reading), Fault.of(writing))).containsOnly(Fault.BOUNDARY);
    }
    assertThat(Fault.of(Bridge.call(handle, -1, eight, 0, 8, eight, 0, 8, 0)))
        .isEqualTo(Fault.MALFORMED);
    Bridge.destroy(handle);
  }

  @Test
  void refusesBuffersThatItCannotUse() {
    ByteBuffer heap = ByteBuffer.allocate(8);
    assertThatIllegalArgumentException().isThrownBy(() -> enclave.call(Op.LOAD, heap, direct(8)));
    assertThatIllegalArgumentException().isThrownBy(() -> enclave.call(Op.LOAD, direct(8), heap));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> enclave.call(Op.LOAD, direct(8), direct(8).asReadOnlyBuffer()));
  }

  @Test
  void refusesBadCallsAndLivesOn() {
    assertThat(faultOf(enclave, Op.OPEN, direct(16).putInt(8, 1024))).isEqualTo(Fault.ORDER);
    assertThat(faultOf(enclave, Op.LOAD, direct(0))).isEqualTo(Fault.SEAL);
    assertThat(faultOf(enclave, Op.LOAD, direct(32 << 20))).isEqualTo(Fault.SEAL);
    assertThat(faultOf(enclave, Op.LOAD, direct((32 << 20) + 1))).isEqualTo(Fault.MALFORMED);
    assertThat(faultOf(enclave, Op.PUMP, direct((512 << 10) + 1))).isEqualTo(Fault.MALFORMED);
    assertThat(enclave.attest(filled(1), filled(2))).isNotEmpty();
  }

  @Test
  void threadsTakeTurnsUntilOneClosesIt() throws Exception {
    CountDownLatch calls = new CountDownLatch(200);
    List<CompletableFuture<EnclaveException>> callers = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      callers.add(
          CompletableFuture.supplyAsync(
              () -> catchThrowableOfType(EnclaveException.class, () -> attestForEver(calls)),
              task -> new Thread(task).start()));
    }
    assertThat(calls.await(60, TimeUnit.SECONDS)).isTrue();
    enclave.close();
    for (CompletableFuture<EnclaveException> caller : callers) {
      assertThat(caller.get(60, TimeUnit.SECONDS).fault()).isEqualTo(Fault.DEAD);
    }
  }

  private void attestForEver(CountDownLatch calls) {
    while (enclave.attest(filled(1), filled(2)).length > 0) {
      calls.countDown();
    }
  }

  static Fault faultOf(Enclave enclave, Op op, ByteBuffer input) {
    return catchThrowableOfType(EnclaveException.class, () -> enclave.call(op, input)).fault();
  }

  static ByteBuffer direct(int size) {
    return ByteBuffer.allocateDirect(size);
  }

  static byte[] filled(int value) {
    byte[] bytes = new byte[32];
    Arrays.fill(bytes, (byte) value);
    return bytes;
  }
}
