package org.securekeeper.server.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.securekeeper.server.provision.LedgerDate;

class NoncePaceTest {
  private static final UUID GENERATION = new UUID(1, 1);

  @Test
  void anHourHasANonceEveryFiveSecondsUnderLoadAndEveryMinuteWithout() {
    assertThat(noncesInAnHour(1)).isEqualTo(720);
    assertThat(noncesInAnHour(0)).isEqualTo(60);
  }

  private static int noncesInAnHour(int writesASecond) {
    NoncePace pace = new NoncePace();
    Optional<LedgerDate> last = Optional.empty();
    int nonces = 0;
    long height = 0;
    for (long second = 0; second < 3600; second++) {
      height += writesASecond;
      if (pace.isDue(second * 1000, GENERATION, height, last)) {
        nonces++;
        last = Optional.of(new LedgerDate(1, GENERATION, ++height, new byte[0]));
      }
    }
    return nonces;
  }
}
