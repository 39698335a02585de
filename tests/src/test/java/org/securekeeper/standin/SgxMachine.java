package org.securekeeper.standin;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import org.securekeeper.cluster.Cli;
import org.securekeeper.cluster.TestClusters;
import org.securekeeper.evidence.TestPlatform;

/**
 * A host as the {@code sgx} backend sees it, with no SGX and no SDK behind it. As it starts, all is
 * in order. Its folder holds what {@code machine.c} shows in place of /proc and /dev.
 */
public final class SgxMachine implements AutoCloseable {
  // The fields of struct cpu in sdk.h.
  private static final int SECRET_BYTES = 16;
  private static final int HAS_SGX2 = 32;
  private static final int LAUNCH_STATUS = 36;

  public final Path dir = TestClusters.newFolder("machine");
  public final TestPlatform platform;
  public final QuotingEnclave quoter;

  private final ByteBuffer cpu = ByteBuffer.allocate(40).order(LITTLE_ENDIAN);

  public SgxMachine(TestPlatform platform) throws IOException {
    this.platform = platform;
    String cpuinfo = Files.readString(Path.of("/proc/cpuinfo"));
    write("proc/cpuinfo", cpuinfo.replaceAll("(?m)^flags.*", "$0 sgx sgx_lc"));
    write("proc/self/mounts", "udev /dev devtmpfs rw,nosuid 0 0\n");
    write("dev/sgx_enclave", "");
    write("dev/sgx_provision", "");
    write("etc/sgx_default_qcnl.conf", "{}");
    cpu.put(new SecureRandom().generateSeed(SECRET_BYTES));
    setCpu(HAS_SGX2, 1);
    quoter = new QuotingEnclave(platform);
  }

  /** A {@code securekeeper} command that runs on this machine. */
  public ProcessBuilder command(Object... args) throws Exception {
    ProcessBuilder process = Cli.command(args);
    install(process);
    return process;
  }

  public void install(ProcessBuilder process) throws Exception {
    installWithoutRuntime(process);
    Path runtime =
        StandIns.compile(
            "libsgx_urts.so.2", StandIns.SOURCES.resolve("ci/runtime.c"), "-pthread", "-ldl");
    StandIns.prepend(process, "LD_LIBRARY_PATH", runtime.getParent());
    StandIns.installImage(process);
  }

  /** The CPU's flags, the devices and the quote library, for a process with Intel's own runtime. */
  public void installWithoutRuntime(ProcessBuilder process) throws Exception {
    Path preload = StandIns.compile("libmachine.so", StandIns.SOURCES.resolve("ci/machine.c"));
    // By name, since LD_PRELOAD cannot hold a path with a space.
    StandIns.prepend(process, "LD_LIBRARY_PATH", preload.getParent());
    StandIns.prepend(process, "LD_PRELOAD", preload.getFileName());
    process.environment().put("STAND_IN_MACHINE", dir.toString());
    process.environment().put("QCNL_CONF_PATH", dir + "/etc/sgx_default_qcnl.conf");
    quoter.install(process);
  }

  /** An enclave's heap keeps the size that it starts with. */
  public void removeSgx2() throws IOException {
    setCpu(HAS_SGX2, 0);
  }

  /** Every launch ends with this {@code sgx_status_t} from now on. */
  public void failLaunchesWith(int status) throws IOException {
    setCpu(LAUNCH_STATUS, status);
  }

  public void write(String name, String content) throws IOException {
    Files.createDirectories(dir.resolve(name).getParent());
    Files.writeString(dir.resolve(name), content);
  }

  @Override
  public void close() throws IOException {
    quoter.close();
  }

  private void setCpu(int field, int value) throws IOException {
    Files.write(dir.resolve("cpu"), cpu.putInt(field, value).array());
  }
}
