package org.securekeeper.sgx;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.dev.FreePorts;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.evidence.TestPlatform;
import org.securekeeper.evidence.TestRoot;
import org.securekeeper.evidence.TestService;
import org.securekeeper.standin.OnStandIns;
import org.securekeeper.standin.SgxMachine;
import org.securekeeper.standin.StandIns;

/** What the first user of an SGX host reads, on a sound machine and on faulty ones. */
@OnStandIns
class DoctorTest {
  @TempDir Path temporary;

  private TestService service;
  private SgxMachine machine;

  @BeforeEach
  void plugIn() throws Exception {
    service = new TestService();
    machine = new SgxMachine(service.platform);
    machine.write(
        "etc/sgx_default_qcnl.conf",
        "{\n  // As Intel's package writes it.\n  \"pccs_url\": \"%s\"\n  ,\"retry_times\": 6\n}"
            .formatted(service.url()));
  }

  @AfterEach
  void unplug() throws Exception {
    machine.close();
    service.close();
  }

  @Test
  void theFullTrialPassesOnACommonServerAndNamesNoMachine() throws Exception {
    service.platform.status = "SWHardeningNeeded";
    service.platform.advisories = List.of("INTEL-SA-00615");
    ProcessBuilder doctor = machine.command("doctor", "--full");
    StandIns.addJavaOption(
        doctor, TestRoot.javaOption(machine.dir, service.platform.root.certificate()));
    StandIns.addJavaOption(doctor, "-Djava.io.tmpdir=" + temporary);

    assertThat(Child.run(doctor).succeeded().out())
        .containsSubsequence(
            "ok       start an enclave",
            "ok       grow its heap",
            "ok       make a quote: the platform's family (FMSPC) is " + TestPlatform.FMSPC,
            "ok       verify the quote: the status is SWHardeningNeeded",
            "--tcb-status SWHardeningNeeded --advisory INTEL-SA-00615",
            "ok       get keys and seal them",
            "ok       serve a client",
            "ok       unseal the keys",
            "can run here")
        .doesNotContain(service.platform.ppid, "no proof");
    assertThat(temporary).isEmptyDirectory();
  }

  @Test
  void aQuoteThatIntelDidNotCertifyFailsTheTrial() throws Exception {
    service.platform.publish(temporary);

    assertThat(run("doctor", "--full", "--collateral", temporary).failed().out())
        .containsSubsequence(
            "ok       make a quote", "FAILED   verify the quote", "not run  serve a client")
        .doesNotContain(service.platform.ppid);
  }

  @Test
  void thePlainCheckNamesTheMachineAndCountsDescriptors() throws Exception {
    assertThat(Child.run(withOpenFiles(1024, machine.command("doctor"))).succeeded().out())
        .contains(
            "platform id: " + service.platform.ppid,
            "(FMSPC): " + TestPlatform.FMSPC,
            "1024 open files leaves room for 384 enclaves");
  }

  @Test
  void aReplicaRefusesMoreEnclavesThanItsLimitsHold() throws Exception {
    Outcome server = serverWith1024Files("securekeeper.maxEnclaves=385");

    assertThat(server.exit()).isEqualTo(2);
    assertThat(server.err()).contains("room for 384 enclaves", "LimitNOFILE");
  }

  @Test
  void theDefaultNumberOfEnclavesGivesWayToTheLimits() throws Exception {
    Outcome server = serverWith1024Files("");
    assertThat(server.out() + server.err()).contains("clients get at most 384");
  }

  @Test
  void everyFaultOfTheHostIsListedWithItsFix() throws Exception {
    Files.setPosixFilePermissions(machine.dir.resolve("dev/sgx_provision"), Set.of());
    machine.write("proc/self/mounts", "udev /dev devtmpfs rw,noexec 0 0\n");

    assertThat(run("doctor").failed().out())
        .containsSubsequence(
            "MISSING  executable /dev",
            "remount,exec",
            "MISSING  provisioning device",
            "supplementalGroups",
            "returned 0xe00d). The process may not open /dev/sgx_provision")
        .doesNotContain("platform id");
  }

  @Test
  void aCpuWithoutSgx2IsNamed() throws Exception {
    machine.removeSgx2();
    assertThat(run("doctor").failed().out()).contains("heap cannot grow", "SGX2");
  }

  @Test
  void aScriptGetsNoIdButTheCauseWhenNoEnclaveStarts() throws Exception {
    machine.failLaunchesWith(0x2005);
    Outcome doctor = run("doctor", "--platform-id").failed();

    assertThat(doctor.out()).isEmpty();
    assertThat(doctor.err()).contains("0x2005", "enclave memory has run out");
  }

  /** It has no enrolment, so it ends soon after its checks of the host. */
  private Outcome serverWith1024Files(String setting) throws Exception {
    Path config =
        Files.write(
            temporary.resolve("zoo.cfg"),
            List.of(
                "dataDir=" + temporary.resolve("data"),
                "clientPortAddress=127.0.0.1",
                "clientPort=" + FreePorts.next(),
                "securekeeper.backend=sgx",
                "securekeeper.stateDir=" + temporary.resolve("state"),
                "securekeeper.enrolment=" + temporary.resolve("absent"),
                setting));
    return Child.run(withOpenFiles(1024, machine.command("server", config)));
  }

  private Outcome run(Object... args) throws Exception {
    return Child.run(machine.command(args));
  }

  private static ProcessBuilder withOpenFiles(int limit, ProcessBuilder process) {
    process
        .command()
        .addAll(0, List.of("sh", "-c", "ulimit -n " + limit + " && exec \"$@\"", "sh"));
    return process;
  }
}
