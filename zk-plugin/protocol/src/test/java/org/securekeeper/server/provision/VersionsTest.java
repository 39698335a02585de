package org.securekeeper.server.provision;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VersionsTest {
  private static final Versions SOME = new Versions(1, 2, 3, 127);

  private static Request request(Versions speaks) {
    return new Request("c", "r", "m", Holding.NOTHING, List.of(7), "", new byte[0], speaks);
  }

  private static String hex(byte[] bytes) {
    return HexFormat.of().formatHex(bytes);
  }

  @Test
  void aReplicaStatesItsVersionsAsOneMoreEpochInTheReleasedLayout() throws ProtocolException {
    String head = "534b5131" + "0000000163" + "0000000172" + "000000016d" + "00".repeat(32);
    String tail = "00".repeat(8);
    assertThat(hex(request(Versions.FIRST).encode())).isEqualTo(head + "0000000100000007" + tail);
    byte[] stated = request(SOME).encode();
    assertThat(hex(stated)).isEqualTo(head + "0000000200000007802081ff" + tail);

    Request read = Request.decode(ByteBuffer.wrap(stated));
    assertThat(read.speaks()).isEqualTo(SOME);
    assertThat(read.unknownEpochs()).containsExactly(7);
  }

  @Test
  void theReleasedOwnersEchoIsNeitherAnEpochNorTheOwnersVersions() throws ProtocolException {
    byte[] echo = Answer.current(1, List.of(7, 0x802081ff)).encode();
    Answer read = Answer.decode(ByteBuffer.wrap(echo));
    assertThat(read.dismissed()).containsExactly(7);
    assertThat(read.speaks()).isEqualTo(Versions.FIRST);
  }

  @Test
  void theOwnerStatesItsVersionsOnlyToAReplicaThatDid() throws ProtocolException {
    Answer answer = Answer.current(1, List.of(7));
    assertThat(answer.to(request(Versions.FIRST)).encode()).isEqualTo(answer.encode());
    byte[] stated = answer.to(request(SOME)).withChallenge(new byte[32]).encode();
    assertThat(Answer.decode(ByteBuffer.wrap(stated)).speaks()).isEqualTo(Versions.OURS);
  }

  @ParameterizedTest
  @CsvSource({
    "1, 1, 1, 1, 2, on this replica",
    "1, 2, 2, 3, 1, on the owner's machine",
    "99, 100, 1, 1, 1, on the owner's machine",
    "0, 0, 1, 1, 1, on this replica",
  })
  void aMismatchSaysWhoMustBeUpgraded(
      int from, int to, int oldest, int newest, int needed, String where) {
    assertThat(new Versions(from, to, oldest, newest).mismatch(needed))
        .get()
        .asString()
        .endsWith("upgrade SecureKeeper " + where);
  }

  @Test
  void soDoesAMessageInALaterLayout() {
    ByteBuffer request = ByteBuffer.wrap(request(SOME).encode()).put(3, (byte) '2');
    assertThatThrownBy(() -> Request.decode(request)).hasMessageEndingWith("the owner's machine");
    ByteBuffer answer = ByteBuffer.wrap(Answer.refused(0, "no").encode()).put(3, (byte) '9');
    assertThatThrownBy(() -> Answer.decode(answer)).hasMessageEndingWith("on this replica");
  }
}
