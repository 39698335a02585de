package org.securekeeper.compat;

import static org.apache.zookeeper.CreateMode.CONTAINER;
import static org.apache.zookeeper.CreateMode.EPHEMERAL;
import static org.apache.zookeeper.CreateMode.PERSISTENT;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL;
import static org.apache.zookeeper.CreateMode.PERSISTENT_SEQUENTIAL_WITH_TTL;
import static org.apache.zookeeper.CreateMode.PERSISTENT_WITH_TTL;
import static org.assertj.core.api.Assertions.assertThat;

import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.proto.GetEphemeralsRequest;
import org.junit.jupiter.api.Test;

/** The corners of multi, sequential names and ephemerals. */
class CreatesTest extends ComparedCases {
  @Test
  void anEmptyMulti() throws Exception {
    assertThat(call(Call.multi())).endsWith("OK [] type=-1 err=-1");
  }

  @Test
  void aFailedMultiNamesTheGuiltyPartAndChangesNothing() throws Exception {
    String reply =
        call(
            Call.multi(
                Call.create(root + "/n-", null, PERSISTENT_SEQUENTIAL),
                Call.delete(root + "/missing"),
                Call.create(root + "/bad/")));

    assertThat(reply)
        .contains("OK [type=-1 err=0 OK, type=-1 err=-101 NONODE, type=-1 err=-2 RUNTIMEINC");
    assertThat(call(Call.exists(root))).contains("cversion=0", "children=0");
  }

  @Test
  void everyKindOfCreateInAMultiAnswersAsCreate2() throws Exception {
    String reply =
        call(
            Call.multi(
                Call.create(root + "/plain", new byte[1], PERSISTENT),
                Call.create(root + "/container", new byte[2], CONTAINER),
                Call.create(root + "/ttl", new byte[3], PERSISTENT_WITH_TTL),
                Call.create(root + "/ttl-", null, PERSISTENT_SEQUENTIAL_WITH_TTL),
                Call.create(root + "/ttl-0000000003/", null, PERSISTENT_SEQUENTIAL)));

    assertThat(reply.split("type=15 ", -1)).hasSize(6);
    assertThat(reply).contains("length=3", root + "/ttl-0000000003/0000000000 ");
  }

  @Test
  void aSequentialPrefixMayBeEmptyOrDots() throws Exception {
    assertThat(call(Call.create(root + "/", null, PERSISTENT_SEQUENTIAL)))
        .contains(root + "/0000000000 ");
    assertThat(call(Call.create(root + "/..", null, PERSISTENT_SEQUENTIAL)))
        .contains(root + "/..0000000001 ");
  }

  @Test
  void aCounterThatHasGoneNegative() throws Exception {
    String reply = call(Call.create("/n", new byte[] {'x'}, PERSISTENT_SEQUENTIAL));

    assertThat(reply).containsPattern(" OK /n-000999\\d{3} ");
    assertThat(call(Call.getData(reply.split(" ", -1)[4]))).contains("OK \"x\"");
  }

  @Test
  void aSequentialNameThatIsTakenFails() throws Exception {
    call(Call.create(root + "/n0000000001"));

    assertThat(call(Call.create(root + "/n", null, PERSISTENT_SEQUENTIAL))).endsWith("NODEEXISTS");
  }

  @Test
  void nullDataStaysNull() throws Exception {
    call(Call.create(root + "/null", null, PERSISTENT));

    assertThat(call(Call.getData(root + "/null"))).contains("OK null ");
    assertThat(call(Call.getData(root))).contains("OK \"\" ");
  }

  @Test
  void getEphemeralsTakesAStringPrefix() throws Exception {
    call(Call.create(root + "/a"));
    for (String name : new String[] {"/ab", "/a/b", "/b"}) {
      call(Call.create(root + name, null, EPHEMERAL));
    }

    assertThat(call(Call.of(OpCode.getEphemerals, new GetEphemeralsRequest(root + "/a"))))
        .endsWith("[" + root + "/a/b, " + root + "/ab]");
  }
}
