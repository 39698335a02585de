package org.securekeeper.admin.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReportTest {
  @Test
  void aFailureThatQuotesTheMachineOrAPasswordShowsNeither() throws InterruptedException {
    List<String> lines = new ArrayList<>();
    Report report = new Report(lines::add);
    report.withhold("0f0f");

    report.step(
        "verify",
        "",
        () -> {
          throw new IOException("https://me:p@ss@pccs.example.org/v4 knows no 0f0f");
        });

    assertThat(lines)
        .containsExactly(
            "FAILED   verify: https://(withheld)@pccs.example.org/v4 knows no (withheld)");
    assertThat(report.passed()).isFalse();
  }
}
