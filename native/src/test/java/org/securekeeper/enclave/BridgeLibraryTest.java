package org.securekeeper.enclave;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.base.NativeFiles;

@EnabledOnOs(value = OS.LINUX, architectures = "amd64")
class BridgeLibraryTest {
  /** Some Xeons cut their clock for such code even where the branch to it is never taken. */
  @Test
  void noDependencyBringsAvx512Code(@TempDir Path dir) throws Exception {
    Path library = Files.write(dir.resolve(Bridge.LIBRARY), NativeFiles.read(Bridge.LIBRARY));
    List<String> code =
        Run.of("objdump", "--disassemble", "--no-show-raw-insn", library).output().lines().toList();
    assertThat(code.stream().filter(line -> line.contains("%xmm")).count()).isPositive();
    assertThat(code.stream().filter(line -> line.contains("%zmm")).limit(5)).isEmpty();
  }
}
