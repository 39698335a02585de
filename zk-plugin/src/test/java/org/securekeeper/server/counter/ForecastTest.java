package org.securekeeper.server.counter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.proto.CreateRequest;
import org.apache.zookeeper.server.ReplyArchive;
import org.apache.zookeeper.server.Request;
import org.apache.zookeeper.server.RequestRecord;
import org.junit.jupiter.api.Test;
import org.securekeeper.server.enclaves.CounterEnclave.Numbered;

class ForecastTest {
  private static final int CREATES = 1_000;

  private final Queue<Request> waiting = new ArrayDeque<>();
  private final List<Integer> calls = new ArrayList<>();
  private final Forecast forecast = new Forecast(this::count, waiting);

  @Test
  void createsUnderOneParentShareTheirCalls() throws IOException {
    IntStream.range(0, CREATES).forEach(i -> queue("/q/_", "blob " + i));
    prepareAll(i -> true);
    assertThat(calls).hasSizeLessThan(CREATES / 40);
    assertThat(blobsGiven()).isEqualTo(CREATES);
  }

  @Test
  void eachGetsItsOwnBlobAndNumberWhateverComesBetween() throws IOException {
    Random random = new Random(1);
    for (int i = 0; i < CREATES; i++) {
      queue(random.nextInt(9) == 0 ? "/other/_" : "/q/_", "blob " + random.nextInt(3));
    }
    prepareAll(i -> random.nextInt(9) > 0);
    assertThat(calls).hasSizeLessThan(CREATES / 2);
  }

  @Test
  void createsThatAllFailWasteLittle() throws IOException {
    IntStream.range(0, CREATES).forEach(i -> queue("/q/_", "blob " + i));
    prepareAll(i -> i < CREATES / 10);
    assertThat(blobsGiven()).isLessThan(3 * CREATES);
  }

  @Test
  void largeBlobsGoAlone() throws IOException {
    IntStream.range(0, 10).forEach(i -> queue("/q/_", "x".repeat(30 << 10) + i));
    prepareAll(i -> true);
    assertThat(calls).containsOnly(1);
  }

  @Test
  void theCreatesOfAMultiLookAtNoOtherRequest() {
    queue("/q/_", "later");
    IntStream.range(0, 5).forEach(i -> forecast.number(i, create("/q/_", "part " + i), true));
    assertThat(calls).containsOnly(1);
  }

  @Test
  void anUnreadableRequestStaysUnreadable() {
    byte[] cutShort = Arrays.copyOf(ReplyArchive.serialize(create("/q/_", "later")), 10);
    waiting.add(request(cutShort));
    forecast.number(0, create("/q/_", "first"), false);
    forecast.number(1, create("/q/_", "second"), false);
    CreateRequest later = waiting.element().readRequestRecordNoException(CreateRequest::new);
    assertThat(later).isNull();
  }

  /** As the leader does. A create that fails leaves its parent's counter alone. */
  private void prepareAll(IntPredicate succeeds) throws IOException {
    Map<String, Integer> counters = new HashMap<>();
    for (int i = 0; !waiting.isEmpty(); i++) {
      CreateRequest create = waiting.remove().readRequestRecord(CreateRequest::new);
      int number = counters.getOrDefault(create.getPath(), 0);
      Numbered node = forecast.number(number, create, false);
      assertThat(node.chunk()).isEqualTo(String.valueOf(number));
      assertThat(node.envelope()).isEqualTo(create.getData());
      counters.put(create.getPath(), number + (succeeds.test(i) ? 1 : 0));
    }
  }

  private List<Numbered> count(int first, List<byte[]> blobs) {
    calls.add(blobs.size());
    return IntStream.range(0, blobs.size())
        .mapToObj(i -> new Numbered(String.valueOf(first + i), blobs.get(i), new byte[0]))
        .toList();
  }

  private int blobsGiven() {
    return calls.stream().mapToInt(Integer::intValue).sum();
  }

  private void queue(String path, String blob) {
    waiting.add(request(ReplyArchive.serialize(create(path, blob))));
  }

  private static CreateRequest create(String path, String blob) {
    return new CreateRequest(path, blob.getBytes(UTF_8), Ids.OPEN_ACL_UNSAFE, 2);
  }

  private static Request request(byte[] body) {
    return new Request(null, 1, 1, OpCode.create, RequestRecord.fromBytes(body), List.of());
  }
}
