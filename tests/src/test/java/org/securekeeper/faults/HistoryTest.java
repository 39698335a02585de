package org.securekeeper.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.securekeeper.faults.History.Result.BAD_VERSION;
import static org.securekeeper.faults.History.Result.FOUND;
import static org.securekeeper.faults.History.Result.UNKNOWN;
import static org.securekeeper.faults.History.Result.WRITTEN;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.cluster.Outcome;
import org.securekeeper.faults.History.Operation;

/** The fault run's checker accepts what ZooKeeper may do, and refuses what it must not. */
class HistoryTest {
  private static final Operation FIRST_WRITE = new Operation(7, 10, 20, WRITTEN, 0, 0, 111);

  @TempDir Path dir;

  @Test
  void aWriteWithoutAnAnswerMayHappenLateOrNever() throws Exception {
    Operation unanswered = new Operation(7, 1, 2, UNKNOWN, 0, 0, 222);
    check(unanswered, FIRST_WRITE, found(1, 111)).succeeded();
    check(unanswered, new Operation(7, 10, 20, FOUND, 0, 0, 0), found(1, 222)).succeeded();
  }

  @Test
  void aLostWriteIsRefused() throws Exception {
    assertRefused(FIRST_WRITE, found(0, 0));
  }

  @Test
  void aLostWriteIsRefusedThoughAnotherTookItsVersion() throws Exception {
    assertRefused(
        FIRST_WRITE,
        new Operation(7, 30, 40, UNKNOWN, 0, 0, 222),
        new Operation(7, 50, 60, WRITTEN, 1, 222, 333),
        found(2, 333));
  }

  @Test
  void twoWinnersOfOneVersionAreRefused() throws Exception {
    assertRefused(FIRST_WRITE, new Operation(7, 10, 20, WRITTEN, 0, 0, 222));
  }

  @Test
  void losingToAWriteThatStartedLaterIsRefused() throws Exception {
    assertRefused(new Operation(7, 1, 2, BAD_VERSION, 0, 0, 222), FIRST_WRITE);
  }

  private static Operation found(int version, long value) {
    return new Operation(7, 100, 110, FOUND, version, value, 0);
  }

  private void assertRefused(Operation... operations) throws Exception {
    assertThat(check(operations).failed().out()).isEqualTo("register 7 is not linearizable\n");
  }

  private Outcome check(Operation... operations) throws Exception {
    return History.check(List.of(operations), dir);
  }
}
