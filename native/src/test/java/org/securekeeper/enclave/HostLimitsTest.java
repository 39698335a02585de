package org.securekeeper.enclave;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HostLimitsTest {
  @TempDir Path root;

  @Test
  void anEnclaveAndEachOfItsClientsTakeADescriptor() throws IOException {
    limits("unlimited", "4096");
    HostLimits limits = new HostLimits(root);

    assertThat(limits.room(1).enclaves()).isEqualTo(1920);
    assertThat(limits.room(15).enclaves()).isEqualTo(240);
    limits.require(1920, 1);
    assertThatThrownBy(() -> limits.require(1921, 1))
        .hasMessageContainingAll("4096 open files", "room for 1920", "LimitNOFILE", "maxEnclaves");
  }

  @Test
  void anEnclaveTakesAThread() throws IOException {
    limits("1000", "1048576");
    assertThat(new HostLimits(root).room(16).enclaves()).isEqualTo(744);
  }

  @Test
  void theKernelsDefaultForMappingsHoldsFewerThanOurDefault() throws IOException {
    write("proc/sys/vm/max_map_count", "65530\n");
    assertThatThrownBy(() -> new HostLimits(root).require(4096, 1))
        .hasMessageContainingAll("65530 memory mappings", "room for 3174", "vm.max_map_count");
  }

  @Test
  void theTightestCgroupOnTheWayUpCounts() throws IOException {
    limits("unlimited", "1048576");
    write("proc/self/cgroup", "0::/system.slice/securekeeper.service\n");
    write("sys/fs/cgroup/system.slice/securekeeper.service/pids.max", "max\n");
    write("sys/fs/cgroup/system.slice/pids.max", "512\n");
    assertThatThrownBy(() -> new HostLimits(root).require(4096, 1))
        .hasMessageContainingAll("512 tasks", "room for 256", "TasksMax");

    write("proc/self/cgroup", "4:memory:/system.slice\n8:pids:/docker/a:b\n");
    write("sys/fs/cgroup/pids/pids.max", "100\n");
    assertThat(new HostLimits(root).room(1).limit()).startsWith("100 tasks");
    assertThat(new HostLimits(root).room(1).enclaves()).isZero();
  }

  private void limits(String processes, String files) throws IOException {
    write(
        "proc/self/limits",
        """
        Limit                     Soft Limit           Hard Limit           Units
        Max processes             %-20s unlimited            processes
        Max open files            %-20s 1048576              files
        """
            .formatted(processes, files));
  }

  private void write(String name, String content) throws IOException {
    Files.createDirectories(root.resolve(name).getParent());
    Files.writeString(root.resolve(name), content);
  }
}
