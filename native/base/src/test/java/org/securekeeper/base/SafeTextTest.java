package org.securekeeper.base;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SafeTextTest {
  @Test
  void whatCouldSteerATerminalOrForgeALineIsShownByItsNumber() {
    String hostile = new String(new int[] {'a', 0x1b, '\n', 0x9b, 0x202e, 0x2028, 'z'}, 0, 7);
    assertThat(SafeText.escape(hostile)).isEqualTo("a\\x1b\\x0a\\x9b\\u202e\\u2028z");
  }

  @Test
  void ordinaryTextStaysAsItIs() {
    assertThat(SafeText.escape("/größe/名前 $1 \\ 🙂")).isEqualTo("/größe/名前 $1 \\ 🙂");
  }

  @Test
  void aTableEscapesItsCellsAndStaysAligned() {
    Table table = new Table("NAME", "N");
    table.add("a\tb", 1);
    assertThat(table).hasToString("NAME    N\na\\x09b  1\n");
  }
}
