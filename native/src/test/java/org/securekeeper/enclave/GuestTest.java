package org.securekeeper.enclave;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.securekeeper.enclave.EnclaveTest.direct;
import static org.securekeeper.enclave.EnclaveTest.faultOf;
import static org.securekeeper.enclave.EnclaveTest.filled;

import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The real guest program, on a Unix socket, against a host that misbehaves or goes away. */
class GuestTest {
  private static final int MEMORY_MIB = 32;

  @TempDir Path folder;
  private SimulatedGuest guest;
  private GuestLauncher launcher;
  private final List<AutoCloseable> opened = new ArrayList<>();

  @AfterEach
  void end() throws Exception {
    launcher.end();
    for (AutoCloseable each : opened) {
      each.close();
    }
  }

  @Test
  void itIsStaticAndIsFoundAgainByALaterProcess() throws Exception {
    folder = folder.resolve("longer than a socket's address ".repeat(5));
    long boot = start(GuestLauncher.PATIENCE);
    assertThat(Files.readString(Path.of("/proc/" + pid() + "/maps"))).doesNotContain(".so");
    assertThat(start(GuestLauncher.PATIENCE)).isEqualTo(boot);
  }

  @Test
  void onlyTheKeptEnclaveOutlivesItsConnection() {
    start(GuestLauncher.PATIENCE);
    assertThat(enclave().resume()).isFalse();
    long handle = launcher.launch();
    ByteBuffer attest = direct(76).putInt(0, 32).putInt(36, 32);
    assertThat(Bridge.call(handle, Op.ATTEST.code, attest, 0, 76, attest, 0, 0, 0)).isPositive();
    assertThat(Bridge.call(handle, Op.KEEP.code, attest, 0, 0, attest, 0, 0, 0)).isZero();
    Bridge.destroy(handle);

    // Only an enclave that has attested reads a grant.
    Enclave heir = enclave();
    assertThat(faultOf(heir, Op.INSTALL, direct(0))).isEqualTo(Fault.ORDER);
    assertThat(heir.resume()).isTrue();
    assertThat(faultOf(heir, Op.INSTALL, direct(0))).isEqualTo(Fault.MALFORMED);
    heir.close();
    assertThat(enclave().resume()).isFalse();
  }

  @Test
  void aDeadGuestEndsItsEnclavesAndIsStartedAgain() throws Exception {
    long boot = start(GuestLauncher.PATIENCE);
    Enclave enclave = enclave();
    guest.process().orElseThrow().destroyForcibly();
    assertThat(faultOf(enclave, Op.LOAD, direct(8 << 20))).isEqualTo(Fault.DEAD);
    assertThat(launcher.boot()).isNotEqualTo(boot);
    assertThat(enclave().attest(filled(1), filled(2))).isNotEmpty();
  }

  @Test
  void aFrozenGuestHoldsNoCallerForGoodAndIsReplaced() throws Exception {
    long boot = start(Duration.ofSeconds(1));
    Enclave enclave = enclave();
    long frozen = pid();
    new ProcessBuilder("sh", "-c", "kill -STOP " + frozen).start().waitFor();
    while (!Files.readString(Path.of("/proc/" + frozen + "/status")).contains("State:\tT")) {
      Thread.onSpinWait();
    }
    assertThat(faultOf(enclave, Op.LOAD, direct(0))).isEqualTo(Fault.DEAD);
    assertThat(launcher.boot()).isNotEqualTo(boot);
    assertThat(pid()).isNotEqualTo(frozen);
    assertThat(ProcessHandle.of(frozen).flatMap(it -> it.info().arguments())).isEmpty();
  }

  @Test
  void aCallThatIsTooLongOrHasNoRoomEndsOnlyItsConnection() throws Exception {
    long boot = start(GuestLauncher.PATIENCE);
    assertThat(announce(Op.PUMP, (512 << 10) + 1).read(direct(4))).isEqualTo(-1);
    assertThat(announce(Op.LOAD, -1).read(direct(4))).isEqualTo(-1);
    assertThat(faultOf(enclave(), Op.LOAD, direct(8 << 20))).isEqualTo(Fault.SEAL);
    assertThat(faultOf(enclave(), Op.LOAD, direct(24 << 20))).isEqualTo(Fault.DEAD);
    assertThat(launcher.boot()).isEqualTo(boot);
  }

  @Test
  void aFullGuestRefusesNewEnclavesAndEndsThoseThatGrowButNotTheKeptOne() {
    long boot = start(GuestLauncher.PATIENCE);
    Enclave kept = enclave();
    kept.keep();
    List<Enclave> taken =
        Stream.generate(this::enclave)
            .limit(1000)
            .takeWhile(it -> faultOf(it, Op.LOAD, direct(0)) != Fault.DEAD)
            .toList();
    assertThat(taken).hasSizeBetween(100, MEMORY_MIB * 8);

    assertThat(taken)
        .map(
            it ->
                catchThrowableOfType(EnclaveException.class, () -> it.attest(filled(1), filled(2))))
        .anyMatch(refusal -> refusal != null && refusal.fault() == Fault.DEAD);
    assertThat(faultOf(kept, Op.LOAD, direct(1 << 20))).isEqualTo(Fault.SEAL);
    assertThat(launcher.boot()).isEqualTo(boot);
  }

  @Test
  void aStalePidEndsNoOtherProcess() throws Exception {
    Process other = new ProcessBuilder("cat").start();
    opened.add(other::destroy);
    Files.writeString(folder.resolve("guest.pid"), other.pid() + "\n");
    start(GuestLauncher.PATIENCE);
    assertThat(other.isAlive()).isTrue();
  }

  private long start(Duration patience) {
    guest = new SimulatedGuest(new GuestSetup(folder, null, null, 2, MEMORY_MIB));
    launcher = new GuestLauncher(guest, patience);
    return launcher.boot();
  }

  private long pid() throws IOException {
    return guest.process().orElseThrow().pid();
  }

  private Enclave enclave() {
    Enclave enclave = new Enclave(Backend.NITRO_SIM, launcher, 0);
    opened.add(enclave);
    return enclave;
  }

  private SocketChannel announce(Op op, int length) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      Path socket = files.filter(it -> it.toString().endsWith(".sock")).findAny().orElseThrow();
      SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socket));
      opened.add(channel);
      channel.write(direct(8).putInt(op.code).putInt(length).flip());
      return channel;
    }
  }
}
