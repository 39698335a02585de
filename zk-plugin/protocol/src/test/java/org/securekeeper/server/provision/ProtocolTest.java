package org.securekeeper.server.provision;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProtocolTest {
  @Test
  void aRequestOfAnotherVersionStillNamesItsReplicaAndBundle() throws ProtocolException {
    String names = "0000000163" + "0000000172" + "000000016d";
    String holding = "0000000000000009" + "00".repeat(24);
    // As release a887c49 writes it, with its versions among the unknown epochs.
    String released = "534b5131" + names + holding + "0000000180208083" + "00".repeat(8);

    Request read = Request.decode(ByteBuffer.wrap(HexFormat.of().parseHex(released)));

    assertThat(read.replica()).isEqualTo("r");
    assertThat(read.holding().serial()).isEqualTo(9);
    assertThat(read.unknownEpochs()).isEmpty();
    assertThat(Protocol.mismatch(read.version(), Protocol.VERSION).orElseThrow())
        .endsWith("upgrade SecureKeeper on this replica");
  }

  @ParameterizedTest
  @CsvSource({"1, the owner's machine", "9, this replica"})
  void anAnswerOfAnotherVersionSaysWhoMustUpgrade(char version, String where)
      throws ProtocolException {
    byte[] answer = Answer.current(7, List.of()).withGrant(new byte[3]).encode();

    Answer read = Answer.decode(ByteBuffer.wrap(answer).put(3, (byte) version));

    assertThat(read.refusal()).endsWith("upgrade SecureKeeper on " + where);
    assertThat(read.grant()).isEmpty();
  }
}
