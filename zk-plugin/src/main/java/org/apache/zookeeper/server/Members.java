package org.apache.zookeeper.server;

import java.io.IOException;
import java.net.Socket;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The servers of the cluster, as ZooKeeper's configuration has them now. */
public interface Members {
  /** A standalone server. */
  Members ALONE =
      new Members() {
        @Override
        public long self() {
          return 0;
        }

        @Override
        public Map<Long, Long> weights() {
          return Map.of(self(), 1L);
        }

        @Override
        public @Nullable String otherQuorumRule() {
          return null;
        }

        @Override
        public Socket dial(long server) throws IOException {
          throw new IOException("a standalone server has no peer");
        }
      };

  long self();

  /** Of every member. An observer has 0. */
  Map<Long, Long> weights();

  /** The setting, if any, by which a quorum is something else than most of the weight. */
  @Nullable String otherQuorumRule();

  /** Opens a link that the other server hands to {@link Hooks#serve}. */
  Socket dial(long server) throws IOException;
}
