package org.securekeeper.enclave;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.securekeeper.enclave.EnclaveTest.direct;
import static org.securekeeper.enclave.EnclaveTest.faultOf;
import static org.securekeeper.enclave.EnclaveTest.filled;

import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import javax.management.JMException;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.base.UnavailableException;

/** What only a real image under the SDK's runtime can show. */
@EnabledIfEnvironmentVariable(named = "SGX_SDK", matches = ".+")
class SimulatorTest {
  private static final Path UNSIGNED = Path.of("target/enclave/enclave-sgx-sim.so");

  @TempDir Path dir;

  @Test
  void fullHeapKillsThatEnclaveAlone() throws Exception {
    SgxLauncher small = new SgxLauncher(Backend.SGX_SIM, signWithHeap("0x400000"));
    try (Enclave victim = new Enclave(Backend.SGX_SIM, small, 0);
        Enclave bystander = new Enclave(Backend.SGX_SIM, small, 0)) {
      assertThat(faultOf(victim, Op.LOAD, direct(2 << 20))).isEqualTo(Fault.SEAL);
      assertThat(faultOf(victim, Op.LOAD, direct(8 << 20))).isEqualTo(Fault.DEAD);
      assertThat(faultOf(victim, Op.LOAD, direct(1))).isEqualTo(Fault.DEAD);
      assertThat(bystander.attest(filled(1), filled(2))).isNotEmpty();
    }
  }

  @Test
  void heapThatCannotGrowIsRefusedAtTheStart() throws Exception {
    assertThatThrownBy(new SgxLauncher(Backend.SGX_SIM, signWithHeap("0x10000"))::launch)
        .isInstanceOf(UnavailableException.class)
        .hasMessageContaining("SGX2");
  }

  @Test
  void simulatorRefusesTheHardwareImage() {
    assertThatThrownBy(new SgxLauncher(Backend.SGX_SIM, EnclaveImage.of(Backend.SGX))::launch)
        .isInstanceOf(UnavailableException.class)
        .hasMessageContaining("0x200e");
  }

  @Test
  void measurementIsTheOneThatTheSdkPrints() throws Exception {
    Path image = Path.of("target/release/enclave-sgx.signed.so");
    Run.ok(signTool(), "dump", "-enclave", image, "-dumpfile", dir.resolve("dump"));
    String dump = Files.readString(dir.resolve("dump")).replaceAll("0x|\\s", "");
    assertThat(dump)
        .contains("enclave_hash.m:" + HexFormat.of().formatHex(Backend.SGX.measurement()));
    assertThat(Backend.SGX.measurement()).isNotEqualTo(Backend.SGX_SIM.measurement());
    assertThatIllegalArgumentException()
        .isThrownBy(() -> EnclaveImage.read(UNSIGNED))
        .withMessage("it has not been signed");
  }

  /** A fresh JVM, since it is a process's first enclave that takes the handlers. */
  @Test
  void jvmKeepsItsSignalsAndExitsCleanlyWhileCallsRun() throws Exception {
    Path java = Path.of(System.getProperty("java.home"), "bin", "java");
    Run run =
        Run.of(
            java,
            "-XX:ErrorFile=" + dir.resolve("crash"),
            "-cp",
            System.getProperty("java.class.path"),
            Survivor.class.getName());
    assertThat(run).isEqualTo(new Run(0, "survived\n4 handlers are the JVM's\n"));
  }

  static final class Survivor {
    public static void main(String[] args) throws JMException {
      for (int i = 0; i < 4; i++) {
        Enclave enclave = Enclave.create(Backend.SGX_SIM);
        new Thread(() -> keepCalling(enclave)).start();
      }
      try {
        System.out.println(overflow(0));
      } catch (StackOverflowError expected) {
        System.out.println("survived");
      }
      System.out.println(ownHandlers() + " handlers are the JVM's");
      System.exit(0);
    }

    /** Asked afterwards: -Xcheck:jni would also report the moment in which the SDK holds them. */
    private static long ownHandlers() throws JMException {
      ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
      Object info =
          ManagementFactory.getPlatformMBeanServer().invoke(commands, "vmInfo", null, null);
      return info.toString()
          .lines()
          .filter(line -> line.matches("\\s*SIG(SEGV|BUS|FPE|ILL): .*libjvm.*"))
          .count();
    }

    private static void keepCalling(Enclave enclave) {
      while (true) {
        enclave.attest(new byte[32], new byte[32]);
      }
    }

    private static long overflow(long depth) {
      return depth < 0 ? 0 : overflow(depth + 1) + 1;
    }
  }

  private EnclaveImage signWithHeap(String size) throws Exception {
    String config = Files.readString(Path.of("../enclave-edl/securekeeper.config.xml"));
    Path xml = dir.resolve("config.xml");
    Files.writeString(xml, config.replaceAll("(?<=<HeapMaxSize>)\\w+", size));
    Path key = dir.resolve("key.pem");
    Path image = dir.resolve("signed.so");
    Run.ok("openssl", "genrsa", "-3", "-out", key, "3072");
    Run.ok(signTool(), "sign", "-enclave", UNSIGNED, "-config", xml, "-key", key, "-out", image);
    return EnclaveImage.read(image);
  }

  private static Path signTool() {
    return Path.of(System.getenv("SGX_SDK"), "bin/x64/sgx_sign");
  }
}
