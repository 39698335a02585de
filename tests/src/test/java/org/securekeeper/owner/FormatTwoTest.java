package org.securekeeper.owner;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.OwnerState;
import org.securekeeper.evidence.TcbList;

/** The folder of {@link FormatOneTest}, with the settings of format 2. Never make it again. */
class FormatTwoTest {
  @ParameterizedTest
  @ValueSource(strings = {"plain.json", "encrypted.json"})
  void keepsItsKeysAndSettingsThroughAChange(String name, @TempDir Path dir) throws IOException {
    try (InputStream in = FormatTwoTest.class.getResourceAsStream("/owner-format-2/" + name)) {
      Files.copy(in, dir.resolve("owner.json"));
    }
    OwnerFolder folder = OwnerFolder.open(dir, () -> "fixture");
    folder.update("change", state -> state.trustMeasurement(new byte[32]));

    OwnerState state = folder.read();
    assertThat(folder.stateFile()).content().contains("\"format\": 5");
    assertThat(state.serial()).isEqualTo(13);
    assertThat(HexFormat.of().formatHex(state.ownerKey().publicKey()))
        .isEqualTo("4352448a92d1ef42f2b39ca38c97152c64a19b54ef708363ffe5d1f736061f6f");
    assertThat(state.keyset().epochs()).containsExactly(3, 4, 5);
    assertThat(state.trust().minTcbEvaluation()).isEqualTo(18);
    assertThat(state.trust().tcbList()).isEqualTo(TcbList.EARLY);
    assertThat(state.requiresTls13()).isTrue();
  }
}
