package org.apache.zookeeper.server;

import io.netty.channel.embedded.EmbeddedChannel;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import org.apache.zookeeper.proto.ConnectRequest;
import org.apache.zookeeper.proto.RequestHeader;

/** A server with one connection, which notes each request and leaves the reply to the test. */
public final class SilentServer extends ZooKeeperServer implements AutoCloseable {
  private final NettyServerCnxnFactory factory = new NettyServerCnxnFactory();
  public final HookedCnxn cnxn;

  /** Of each request behind the connect. */
  public final List<Boolean> loneReads = new ArrayList<>();

  public SilentServer() {
    setZKDatabase(new ZKDatabase(null));
    EmbeddedChannel channel =
        new EmbeddedChannel() {
          @Override
          protected SocketAddress remoteAddress0() {
            return new InetSocketAddress(InetAddress.getLoopbackAddress(), 1);
          }
        };
    cnxn = new HookedCnxn(channel, this, factory);
  }

  @Override
  public boolean isRunning() {
    return true;
  }

  @Override
  public void processConnectRequest(ServerCnxn from, ConnectRequest request) {}

  @Override
  public void processPacket(ServerCnxn from, RequestHeader header, RequestRecord body) {
    loneReads.add(HookedCnxn.isLoneRead(new Request(from, 1, header.getXid(), 0, body, List.of())));
  }

  @Override
  public void close() {
    factory.shutdown();
  }
}
