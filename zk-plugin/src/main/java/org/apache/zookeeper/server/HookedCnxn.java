package org.apache.zookeeper.server;

import io.netty.channel.Channel;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.apache.jute.Record;
import org.jspecify.annotations.Nullable;

/**
 * A connection whose replies can go round Netty's pipeline, which would spend a task, a promise and
 * a composite buffer on each. It sits in ZooKeeper's package to be constructed; it is no API.
 */
public final class HookedCnxn extends NettyServerCnxn {
  private volatile @Nullable Consumer<ByteBuffer[]> outlet;

  HookedCnxn(Channel channel, ZooKeeperServer server, NettyServerCnxnFactory factory) {
    super(channel, server, factory);
  }

  /** From now on {@code outlet} gets the parts of each reply, on the thread that made it. */
  public void divertReplies(Consumer<ByteBuffer[]> outlet) {
    this.outlet = outlet;
  }

  /** ZooKeeper calls this only while it runs, and before it submits this client's first request. */
  @Override
  public void setSessionId(long id) {
    ThrottlerBypass.install(zkServer);
    super.setSessionId(id);
  }

  @Override
  protected byte[] serializeRecord(Record record) throws IOException {
    return ReplyArchive.serialize(record);
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // closeConn is a marker.
  public void sendBuffer(ByteBuffer... parts) {
    Consumer<ByteBuffer[]> diverted = outlet;
    if (diverted == null || parts[0] == ServerCnxnFactory.closeConn) {
      super.sendBuffer(parts);
    } else {
      diverted.accept(parts);
      packetSent();
    }
  }
}
