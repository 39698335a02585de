package org.securekeeper.server.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FootingTest {
  private static final Footing LEADER = new Footing(5, 1, List.of(1, 2), new byte[] {7}, false);

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "writes a key epoch that the leader lacks, 6, 3, 7, false, false, true",
    "has a later founding,                     6, 1, 8, false, false, true",
    "reaches the owner whom the leader needs,  5, 1, 7, true,  true,  true",
    "has a newer bundle that does no harm,     6, 2, 7, true,  false, false",
    "has an older bundle,                      4, 3, 6, false, true,  false",
    "cannot reach the owner either,            5, 1, 7, false, true,  false"
  })
  void aPeerThat(
      String does,
      long serial,
      int epoch,
      byte founding,
      boolean hearsOwner,
      boolean leaderWaits,
      boolean outdoes)
      throws Exception {
    Footing peer = new Footing(serial, epoch, List.of(epoch), new byte[] {founding}, hearsOwner);

    assertThat(Footing.decode(peer.encode()).outdoes(LEADER, leaderWaits)).isEqualTo(outdoes);
  }
}
