package org.securekeeper.compat;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.proto.GetSASLRequest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.securekeeper.cluster.RawSession.Session;

/** Connect requests, frames cut in odd places, and requests that no client library sends. */
class FramingTest extends ComparedCases {
  @Test
  void framesArriveOneByteAtATime() throws Exception {
    both.writeInPiecesOf(0, 1);
    call(Call.create(root + "/slow", new byte[] {'h', 'i'}, CreateMode.PERSISTENT));

    assertThat(call(Call.getData(root + "/slow"))).contains("OK \"hi\"");
    try (WireClient client = twins.secure().dial()) {
      client.writeInPiecesOf(1);
      assertThat(client.connect(Session.NEW, true).id()).isNotZero();
    }
  }

  @Test
  void fiveHundredFramesShareOneRecord() throws Exception {
    Call exists = Call.exists("/zookeeper");
    assertThat(500 * exists.frame(1).length).isLessThan(16_000);

    assertThat(both.pipeline(0, Collections.nCopies(500, exists)))
        .hasSize(500)
        .allMatch(reply -> reply.contains(" OK "));
  }

  @Test
  void addAuthOvertakesPipelinedRequests() throws Exception {
    List<Call> calls = new ArrayList<>();
    for (int i = 0; i < 200; i++) {
      calls.add(Call.create(root + "/" + i));
      if (i % 50 == 49) {
        calls.add(Call.addAuth("digest", "user" + i + ":secret"));
      }
    }

    List<String> replies = both.pipeline(0, calls);

    for (int i = 0; i < 200; i++) {
      assertThat(replies.get(i)).contains("OK " + root + "/" + i + " ");
    }
    assertThat(replies.subList(200, 204)).allMatch(reply -> reply.matches("auth .* OK "));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theReadOnlyByteIsOptional(boolean withByte) throws Exception {
    try (WireClient stock = twins.stock().dial();
        WireClient secure = twins.secure().dial()) {
      Session expected = stock.connect(Session.NEW, withByte);
      Session actual = secure.connect(Session.NEW, withByte);

      assertThat(actual.replyLength()).isEqualTo(expected.replyLength());
      assertThat(actual.timeout()).isEqualTo(expected.timeout());
      assertThat(secure.call(Call.exists(root)).header().getErr()).isZero();
    }
  }

  @Test
  void aWrongSessionPasswordLooksLikeAnExpiredSession() throws Exception {
    for (Twins.Server server : List.of(twins.stock(), twins.secure())) {
      try (WireClient owner = server.dial();
          WireClient other = server.dial()) {
        long id = owner.connect(Session.NEW, true).id();

        Session answer = other.connect(new Session(id, ByteBuffer.allocate(16), 30_000, 0), true);

        assertThat(answer).isEqualTo(new Session(0, ByteBuffer.allocate(16), 0, 37));
        assertThat(other.isHungUp()).isTrue();
      }
    }
  }

  @Test
  void anUnknownAuthSchemeFailsAndEndsTheConnection() throws Exception {
    for (Twins.Server server : List.of(twins.stock(), twins.secure())) {
      try (WireClient client = server.connect()) {
        assertThat(client.call(Call.addAuth("unknown", "secret")).header().getErr())
            .isEqualTo(Code.AUTHFAILED.intValue());
        assertThat(client.isHungUp()).isTrue();
      }
    }
  }

  @Test
  void saslIsRefused() throws Exception {
    try (WireClient client = twins.secure().connect()) {
      Call sasl = Call.of(OpCode.sasl, new GetSASLRequest(new byte[8]));

      assertThat(client.call(sasl).header().getErr()).isEqualTo(Code.AUTHFAILED.intValue());
    }
  }

  @ParameterizedTest
  @ValueSource(
      ints = {OpCode.createSession, OpCode.deleteContainer, OpCode.check, OpCode.notification, 77})
  void anInternalOrUnknownOpcodeIsRefusedAndEndsTheConnection(int opcode) throws Exception {
    try (WireClient client = twins.secure().connect()) {
      assertThat(client.call(Call.of(opcode, new Id(root, ""))).header().getErr())
          .isEqualTo(Code.UNIMPLEMENTED.intValue());
      assertThat(client.isHungUp()).isTrue();
    }
  }

  @ParameterizedTest
  @ValueSource(
      ints = {
        OpCode.create,
        OpCode.setData,
        OpCode.multi,
        OpCode.multiRead,
        OpCode.getData,
        OpCode.sync
      })
  void aRequestWithoutItsBodyGetsStocksError(int opcode) throws Exception {
    assertThat(call(Call.of(opcode))).endsWith("MARSHALLINGERROR");
    assertThat(call(Call.exists(root))).contains(" OK ");
  }

  @Test
  void aNullPathGetsStocksError() throws Exception {
    assertThat(call(Call.create(null))).endsWith("MARSHALLINGERROR");
    assertThat(call(Call.delete(null))).endsWith("MARSHALLINGERROR");
    assertThat(call(Call.getData(null))).endsWith("MARSHALLINGERROR");
  }
}
