package org.apache.zookeeper.server;

import java.io.IOException;
import java.net.Socket;
import java.util.Set;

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
        public Set<Long> voters() {
          return Set.of(self());
        }

        @Override
        public Set<Long> all() {
          return voters();
        }

        @Override
        public Socket dial(long server) throws IOException {
          throw new IOException("a standalone server has no peer");
        }
      };

  long self();

  Set<Long> voters();

  Set<Long> all();

  /** Opens a link that the other server hands to {@link Hooks#serve}. */
  Socket dial(long server) throws IOException;
}
