package org.securekeeper.compat;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.proto.SetWatches;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What stock accepts is accepted, although its ciphertext is longer. */
class SizesTest extends ComparedCases {
  /** The default of jute.maxbuffer, which bounds a frame without its length. */
  private static final int LARGEST_FRAME = 0xfffff;

  private static int roomIn(Call call) {
    return LARGEST_FRAME - (call.frame(1).length - 4);
  }

  @ParameterizedTest
  @EnumSource(names = {"PERSISTENT", "PERSISTENT_SEQUENTIAL"})
  void theLargestValueIsStoredAndReadBack(CreateMode mode) throws Exception {
    byte[] data = new byte[roomIn(Call.create(root + "/big"))];
    new Random(1).nextBytes(data);

    call(Call.create(root + "/big", data, mode));

    assertThat(call(Call.getData(root + (mode.isSequential() ? "/big0000000000" : "/big"))))
        .contains(" OK ", "length=" + data.length);
  }

  @ParameterizedTest
  @ValueSource(ints = {LARGEST_FRAME + 1, Integer.MAX_VALUE, -1})
  void aLongerFrameEndsTheConnection(int length) throws Exception {
    for (Twins.Server server : List.of(twins.stock(), twins.secure())) {
      try (WireClient client = server.connect()) {
        client.write(ByteBuffer.allocate(4).putInt(length).array());
        assertThat(client.isHungUp()).isTrue();
      }
    }
  }

  @Test
  void aMultiReadMayHaveAThousandParts() throws Exception {
    Call part = Call.getData(root);
    assertThat(call(Call.batch(OpCode.multiRead, Collections.nCopies(1_000, part))))
        .contains(" OK ");
    assertThat(call(Call.batch(OpCode.multiRead, Collections.nCopies(1_001, part))))
        .endsWith("BADARGUMENTS");
  }

  @Test
  void aMultiOfNineThousandCreates() throws Exception {
    List<Call> creates =
        IntStream.range(0, 9_000).mapToObj(i -> Call.create(root + "/" + i)).toList();

    assertThat(call(Call.batch(OpCode.multi, creates))).contains(root + "/8999 ");
    assertThat(call(Call.getChildren(root))).contains("8999");
    assertThat(call(Call.exists(root))).contains("children=9000");
  }

  @Test
  void theLongestName() throws Exception {
    String path = root + "/" + "n".repeat(roomIn(Call.create(root + "/")));

    assertThat(call(Call.create(path))).contains(" OK ");
    assertThat(call(Call.getChildren(root))).hasSizeGreaterThan(1_000_000);
  }

  /** Names of one letter grow the most. */
  @Test
  void aFullFrameOfWatchesOnTheShortestNames() throws Exception {
    String deep = "/a".repeat(500);
    List<String> paths = IntStream.range(0, 1_030).mapToObj(i -> deep + "/" + i).toList();
    Call restore = Call.of(OpCode.setWatches, new SetWatches(0, paths, List.of(), List.of()));
    assertThat(roomIn(restore)).isBetween(0, 20_000);

    assertThat(both.pipeline(0, List.of(restore))).hasSize(1_031);
  }

  @Test
  void anAclOfAThousandDigests() throws Exception {
    List<ACL> acl =
        IntStream.range(0, 1_000)
            .mapToObj(i -> i == 0 ? new Id("world", "anyone") : new Id("digest", i + ":x"))
            .map(id -> new ACL(Perms.ALL, id))
            .toList();

    call(Call.create(root + "/guarded", null, acl, CreateMode.PERSISTENT));

    assertThat(call(Call.getAcl(root + "/guarded"))).contains("digest:999:x");
  }

  @Test
  void aPathHasAtMost1024Levels() throws Exception {
    List<Call> chain =
        IntStream.range(1, 1_024).mapToObj(i -> Call.create(root + "/a".repeat(i))).toList();
    assertThat(both.pipeline(0, chain)).allMatch(reply -> reply.contains(" OK "));

    String deeper = root + "/a".repeat(1_024);
    try (WireClient client = twins.secure().connect()) {
      assertThat(client.call(Call.create(deeper)).header().getErr())
          .isEqualTo(Code.BADARGUMENTS.intValue());
      assertThat(client.call(Call.exists(deeper)).header().getErr())
          .isEqualTo(Code.NONODE.intValue());
    }
  }
}
