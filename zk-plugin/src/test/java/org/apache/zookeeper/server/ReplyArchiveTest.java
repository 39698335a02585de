package org.apache.zookeeper.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import org.apache.jute.BinaryOutputArchive;
import org.apache.jute.Record;
import org.apache.zookeeper.data.Stat;
import org.apache.zookeeper.proto.GetChildrenResponse;
import org.apache.zookeeper.proto.GetDataResponse;
import org.apache.zookeeper.proto.ReplyHeader;
import org.junit.jupiter.api.Test;

class ReplyArchiveTest {
  @Test
  void eachRecordHasZooKeepersOwnBytes() throws IOException {
    List<Record> records =
        List.of(
            new ReplyHeader(-1, Long.MAX_VALUE, -101),
            new GetChildrenResponse(Arrays.asList("", "ascii", "é世", "🔑", null)),
            new GetDataResponse(new byte[1 << 20], new Stat()),
            new GetDataResponse(null, new Stat()),
            new GetChildrenResponse(null));
    for (Record record : records) {
      ByteArrayOutputStream stock = new ByteArrayOutputStream();
      BinaryOutputArchive.getArchive(stock).writeRecord(record, null);

      assertThat(ReplyArchive.serialize(record)).isEqualTo(stock.toByteArray());
    }
  }
}
