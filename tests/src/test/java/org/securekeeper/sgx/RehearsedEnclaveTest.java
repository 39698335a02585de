package org.securekeeper.sgx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.securekeeper.standin.RehearsalMachine.REFUSAL;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.evidence.TestPlatform;
import org.securekeeper.evidence.TestRoot;
import org.securekeeper.standin.OnRehearsal;
import org.securekeeper.standin.RehearsalMachine;
import org.securekeeper.standin.StandIns;

/** The hardware image under Intel's hardware runtime, one enclave at a time. */
@OnRehearsal
class RehearsedEnclaveTest {
  @TempDir Path dir;
  @AutoClose private RehearsalMachine machine;

  @BeforeEach
  void plugIn() throws Exception {
    machine = new RehearsalMachine(new TestPlatform());
  }

  @Test
  void theStandInsRefuseWhatTheDriverAndTheCpuRefuse() throws Exception {
    Path program = dir.resolve("refusals");
    List<Object> compile = new ArrayList<>(List.of("cc", "-std=gnu2x", "-Wall", "-Werror"));
    compile.addAll(RehearsalMachine.sourcesIn(RehearsalMachine.SOURCES.resolve("refusals")));
    compile.addAll(List.of("-lcrypto", "-o", program));
    Child.run(compile.toArray()).succeeded();
    String key = Child.run("openssl", "genrsa", "-3", "3072").succeeded().out();

    ProcessBuilder cases = new ProcessBuilder(program.toString());
    machine.install(cases);
    try (Child child = Child.start(cases)) {
      assertThat(child.finish(key).succeeded().out()).matches("0 of \\d{3} cases failed\n");
    }
  }

  @Test
  void doctorsFullTrialPasses() throws Exception {
    TestPlatform intel = machine.host.platform;
    intel.publish(dir);
    ProcessBuilder doctor = machine.command("doctor", "--full", "--collateral", dir);
    StandIns.addJavaOption(doctor, TestRoot.javaOption(dir, intel.root.certificate()));

    assertThat(unrefused(doctor))
        .containsSubsequence("ok       verify the quote", "ok       unseal", "can run here");
  }

  @Test
  void aCpuWithoutSgx2IsNamed() throws Exception {
    ProcessBuilder doctor = machine.command("doctor");
    doctor.environment().put("REHEARSAL_SGX1", "1");

    assertThat(Child.run(doctor).failed().out()).contains("heap cannot grow", "SGX2");
  }

  @Test
  void aFaultEndsItsOwnEnclaveAndNotTheJvm() throws Exception {
    assertThat(Child.run(machine.probe("fault", dir.resolve("input"))).succeeded().out().lines())
        .containsExactly("DEAD", "DEAD", "ORDER", "the JVM still handles its own faults");
  }

  @Test
  void registersThatAnInterruptSavedAreWipedBetweenClients() throws Exception {
    assertThat(unrefused(machine.probe("registers")).lines())
        .containsExactly("saved after an interrupt: true", "saved after a close: false");
  }

  @Test
  void theJvmExitsCleanlyWhileEnclavesStartGrowAndEnd() throws Exception {
    assertThat(unrefused(machine.probe("exit"))).isEmpty();
  }

  private static String unrefused(ProcessBuilder process) throws Exception {
    Outcome outcome = Child.run(process).succeeded();
    assertThat(outcome.err()).doesNotContain(REFUSAL);
    return outcome.out();
  }
}
