package org.apache.zookeeper.server;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a replica does at each point where ZooKeeper is hooked, in the order of a start. */
public interface Hooks {
  /** ZooKeeper's metrics provider has started. */
  void registerMetrics();

  HookedDatabase database();

  /** The data is loaded, and there has been no vote or client yet. */
  void open(Members members, BooleanSupplier inQuorum);

  /** The client port is open. {@code mode} is as in {@code srvr}, or empty between terms. */
  void listen(int port, Supplier<String> mode);

  /** A term begins for a standalone server, or for a leader that has its quorum. */
  void lead(HookedPrepProcessor prep);

  /** A term begins for a follower or an observer, which is up to date. */
  void follow();

  /** Gives the handler that stands in front of ZooKeeper's own, before the first read. */
  ChannelHandler admit(Channel channel, HookedCnxn cnxn);

  /** Takes over a link that a peer has dialled. It must not block. */
  void serve(Socket socket, DataInputStream in) throws IOException;

  /** Why another replica should lead, or null. It may ask the peers, and so block. */
  @Nullable String handicap();

  void endTerm();
}
