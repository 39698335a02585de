package org.apache.zookeeper.server;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ThrottlerBypassTest {
  private record Passed(int xid, boolean byThrottler) {}

  private final BlockingQueue<Passed> passed = new LinkedBlockingQueue<>();
  private RequestThrottler stock;
  private final ZooKeeperServer server =
      new ZooKeeperServer() {
        @Override
        protected RequestThrottler createRequestThrottler() {
          stock = super.createRequestThrottler();
          return stock;
        }

        @Override
        public void submitRequestNow(Request request) {
          passed.add(new Passed(request.cxid, Thread.currentThread() instanceof RequestThrottler));
        }
      };

  @BeforeEach
  void start() {
    server.startRequestThrottler();
    ThrottlerBypass.install(server);
  }

  @AfterEach
  void stop() {
    RequestThrottler.setMaxRequests(0);
    ZooKeeperServer.setThrottledOpWaitTime(0);
    stock.shutdown();
  }

  @Test
  void withNoLimitTheCallerPassesARequestOn() {
    ThrottlerBypass.install(server);
    submit(1);
    assertThat(passed).containsExactly(new Passed(1, false));
  }

  @Test
  void aLimitSetWhileRunningHoldsRequestsAndNoneOvertakesThemOnceItIsLifted() throws Exception {
    server.incInProcess();
    RequestThrottler.setMaxRequests(1);
    submit(1);
    submit(2);
    assertThat(server.getInflight()).isPositive();
    assertThat(passed).isEmpty();

    RequestThrottler.setMaxRequests(0);
    submit(3);
    // ZooKeeper compares with the new limit, so a request in its hand needs one that is higher.
    RequestThrottler.setMaxRequests(2);
    server.decInProcess();
    for (int xid = 1; xid <= 3; xid++) {
      assertThat(passed.poll(60, SECONDS)).isEqualTo(new Passed(xid, true));
    }
  }

  @Test
  void aLimitOnWaitingAlsoSendsRequestsThroughTheThrottler() throws Exception {
    ZooKeeperServer.setThrottledOpWaitTime(1000);
    submit(1);
    assertThat(passed.poll(60, SECONDS)).isEqualTo(new Passed(1, true));
  }

  private void submit(int xid) {
    server.submitRequest(new Request(null, 1, xid, OpCode.getData, null, List.of()));
  }
}
