package org.securekeeper.base;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.ProtocolException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FieldsTest {
  private static final byte[] MESSAGE =
      new FieldWriter().i32(-2).i64(3).list(List.of("é", ""), FieldWriter::string).toBytes();

  @Test
  void theBytesAreThoseOfZooKeepersEncoding() throws ProtocolException {
    assertThat(HexFormat.of().formatHex(MESSAGE))
        .isEqualTo("fffffffe" + "0000000000000003" + "00000002" + "00000002c3a9" + "00000000");
    assertThat(read(MESSAGE)).containsExactly(-2, 3L, List.of("é", ""));
  }

  @Test
  void aMessageOfAnyOtherLengthIsRefused() {
    for (int length = 0; length < MESSAGE.length; length++) {
      byte[] cut = Arrays.copyOf(MESSAGE, length);
      assertThatThrownBy(() -> read(cut)).hasMessageContaining("cut short");
    }
    assertThatThrownBy(() -> read(Arrays.copyOf(MESSAGE, MESSAGE.length + 1)))
        .hasMessageContaining("follow the end");
  }

  @ParameterizedTest
  @ValueSource(ints = {-1, 5, Integer.MAX_VALUE, Integer.MIN_VALUE})
  void aLengthThatTheMessageCannotHoldIsRefusedBeforeAnythingIsAllocated(int length) {
    byte[] message = new FieldWriter().i32(length).i32(0).toBytes();
    assertThatThrownBy(() -> new FieldReader(message).bytes()).hasMessageContaining("cut short");
    assertThatThrownBy(() -> new FieldReader(message).integers()).hasMessageContaining("cut short");
  }

  private static List<Object> read(byte[] message) throws ProtocolException {
    FieldReader in = new FieldReader(message);
    List<Object> fields = List.of(in.i32(), in.i64(), in.list(FieldReader::string));
    in.end();
    return fields;
  }
}
