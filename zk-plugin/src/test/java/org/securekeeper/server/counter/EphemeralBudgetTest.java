package org.securekeeper.server.counter;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.jute.Record;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.proto.CreateRequest;
import org.apache.zookeeper.proto.DeleteRequest;
import org.apache.zookeeper.server.Request;
import org.junit.jupiter.api.Test;

class EphemeralBudgetTest {
  private final Set<String> paths = new HashSet<>();
  private int counts;

  /** Room for ten paths of six characters. */
  private final EphemeralBudget budget =
      new EphemeralBudget(
          100,
          session -> {
            counts++;
            return session == 1 ? paths : Set.of();
          },
          path -> Optional.of(1L).filter(session -> paths.contains(path)));

  private int names;

  private boolean admits(long session, Record... operations) {
    Request request = new Request(null, session, 0, OpCode.multi, null, List.of());
    budget.begin(request);
    try {
      for (Record operation : operations) {
        budget.check(request, operation);
      }
      return true;
    } catch (KeeperException e) {
      budget.refused();
      return false;
    }
  }

  private static Record ephemeral(String path) {
    return new CreateRequest(path, null, List.of(), CreateMode.EPHEMERAL.toFlag());
  }

  private boolean create(String path) {
    return admits(1, ephemeral(path)) && paths.add(path);
  }

  private void delete(String path) {
    admits(1, new DeleteRequest(path, -1));
    paths.remove(path);
  }

  private int fill() {
    int before = paths.size();
    while (create("/" + (10_000 + names++))) {
      assertThat(paths).hasSizeLessThan(99);
    }
    return paths.size() - before;
  }

  @Test
  void aSessionIsCountedOnceWhateverItDoesAtItsLimit() {
    assertThat(fill()).isEqualTo(10);
    for (int i = 0; i < 2_000; i++) {
      assertThat(create("/extra")).isFalse();
      delete(paths.iterator().next());
      assertThat(fill()).isEqualTo(1);
    }
    assertThat(counts).isEqualTo(1);
    assertThat(admits(2, ephemeral("/other"))).isTrue();
  }

  @Test
  void aFailedMultiNeitherTakesNorMakesRoom() {
    paths.add("/" + "x".repeat(75));
    assertThat(admits(1, new DeleteRequest("/" + "x".repeat(75), -1), ephemeral("/first")))
        .isTrue();
    budget.refused();

    assertThat(fill()).isEqualTo(2);
  }

  @Test
  void countsWhatAnEarlierLeaderAdmitted() {
    paths.add("/" + "x".repeat(75));
    assertThat(fill()).isEqualTo(2);
  }
}
