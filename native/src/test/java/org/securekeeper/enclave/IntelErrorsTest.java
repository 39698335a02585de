package org.securekeeper.enclave;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IntelErrorsTest {
  @ParameterizedTest
  @CsvSource({
    "0xe011, PCKIDRetrievalTool",
    "0xe047, PCKIDRetrievalTool",
    "0xe049, PCKIDRetrievalTool",
    "0xe016, libsgx-ae-qe3",
    "0xe019, pccs_url",
    "0xe035, supplementalGroups",
    "0xe065, use_secure_cert",
    "0xe067, JSON"
  })
  void aQuoteErrorNamesItsFix(int code, String fix) {
    assertThat(IntelErrors.ofQuote(code)).contains(fix);
  }

  @ParameterizedTest
  @CsvSource({
    "0x0001, limit on tasks",
    "0x000a, vm.max_map_count",
    "0x2005, clientsPerEnclave",
    "0x2006, limit on open files"
  })
  void aLaunchErrorNamesItsFix(int status, String fix) {
    assertThat(IntelErrors.ofLaunch(status)).contains(fix);
  }

  @Test
  void theManualListsEveryCodeThatHasAdvice() throws IOException {
    String manual = Files.readString(Path.of("../docs/hosts.md"));

    assertThat(
            IntStream.range(1, 0x10000)
                .filter(
                    code ->
                        !IntelErrors.ofQuote(code).equals(IntelErrors.ofQuote(-1))
                            || !IntelErrors.ofLaunch(code).equals(IntelErrors.ofLaunch(-1)))
                .mapToObj("`0x%04x`"::formatted))
        .isNotEmpty()
        .allSatisfy(code -> assertThat(manual).contains(code));
  }
}
