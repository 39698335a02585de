package org.securekeeper.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.jute.Record;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.proto.RequestHeader;
import org.securekeeper.cluster.RawSession;

/** Requests that go out in one write, and whose replies must come back in their order. */
final class Pipeline {
  private final RawSession session;
  private final ByteArrayOutputStream unsent = new ByteArrayOutputStream();
  private int asked;
  private int answered;

  Pipeline(RawSession session) {
    this.session = session;
  }

  Pipeline add(int times, int opcode, Record request) throws IOException {
    for (int i = 0; i < times; i++) {
      unsent.writeBytes(RawSession.frame(new RequestHeader(++asked, opcode), request));
    }
    return this;
  }

  Pipeline send() throws IOException {
    session.write(unsent.toByteArray());
    unsent.reset();
    return this;
  }

  Pipeline expect(int replies, Code result, int leastBytes) throws IOException {
    for (int i = 0; i < replies; i++) {
      ByteBuffer reply = ByteBuffer.wrap(session.readFrame());
      assertThat(reply.getInt(0)).as("xid").isEqualTo(++answered);
      assertThat(Code.get(reply.getInt(12))).isEqualTo(result);
      assertThat(reply.limit()).isGreaterThan(leastBytes);
    }
    return this;
  }
}
