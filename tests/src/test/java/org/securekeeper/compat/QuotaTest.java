package org.securekeeper.compat;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Quotas;
import org.junit.jupiter.api.Test;

class QuotaTest extends ComparedCases {
  private static final int ENVELOPE_BYTES = 77;

  private void setQuota(String limits) throws Exception {
    call(Call.create(Quotas.quotaPath(root)));
    call(Call.create(Quotas.limitPath(root), limits.getBytes(UTF_8), CreateMode.PERSISTENT));
    call(
        Call.create(
            Quotas.statPath(root), "count=0,bytes=0".getBytes(UTF_8), CreateMode.PERSISTENT));
  }

  @Test
  void aCountQuotaIsEnforcedAsOnStock() throws Exception {
    setQuota("count=-1,bytes=-1=;countHardLimit=2");

    assertThat(call(Call.create(root + "/first"))).contains(" OK ");
    assertThat(call(Call.create(root + "/second"))).endsWith("QUOTAEXCEEDED");
    assertThat(call(Call.create(root + "/n", null, CreateMode.PERSISTENT_SEQUENTIAL)))
        .endsWith("QUOTAEXCEEDED");
    assertThat(call(Call.getData(Quotas.limitPath(root)))).contains("countHardLimit=2");
    assertThat(call(Call.getChildren(Quotas.quotaPath(root))))
        .endsWith("[zookeeper_limits, zookeeper_stats]");
    assertThat(call(Call.getChildren(Quotas.quotaZookeeper))).contains(root.substring(1));
  }

  @Test
  void aByteQuotaCountsStoredBytes() throws Exception {
    setQuota("count=-1,bytes=-1=;byteHardLimit=1000");

    try (WireClient client = twins.secure().connect()) {
      assertThat(client.call(Call.setData(root, new byte[1000 - ENVELOPE_BYTES])).header().getErr())
          .isZero();
      assertThat(client.call(Call.setData(root, new byte[1001 - ENVELOPE_BYTES])).header().getErr())
          .isEqualTo(Code.QUOTAEXCEEDED.intValue());
      assertThat(client.call(Call.getData(Quotas.statPath(root))).archive().readString("data"))
          .isEqualTo("count=1,bytes=1000");
    }
  }
}
