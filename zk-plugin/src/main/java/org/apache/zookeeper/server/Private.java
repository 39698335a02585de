package org.apache.zookeeper.server;

import io.netty.util.AttributeKey;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.jute.BinaryInputArchive;
import org.apache.zookeeper.server.quorum.LearnerHandler;
import org.apache.zookeeper.server.quorum.QuorumPacket;

/** A private field of ZooKeeper's, with values of type {@code V}. {@link HookCheck} has seen it. */
public record Private<V>(Class<?> owner, String name) {
  static final Private<BlockingQueue<Request>> LOG_QUEUE =
      new Private<>(SyncRequestProcessor.class, "queuedRequests");
  public static final Private<LinkedBlockingQueue<QuorumPacket>> LEARNER_QUEUE =
      new Private<>(LearnerHandler.class, "queuedPackets");
  public static final Private<BinaryInputArchive> FROM_LEARNER =
      new Private<>(LearnerHandler.class, "ia");
  static final Private<NodeHashMap> NODES = new Private<>(DataTree.class, "nodes");
  static final Private<RequestThrottler> THROTTLER =
      new Private<>(ZooKeeperServer.class, "requestThrottler");
  static final Private<AttributeKey<NettyServerCnxn>> CONNECTION =
      new Private<>(NettyServerCnxnFactory.class, "CONNECTION_ATTRIBUTE");

  @SuppressWarnings("unchecked")
  V get(Object object) {
    try {
      return (V) field().get(object);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(toString(), e);
    }
  }

  public void set(Object object, V value) {
    try {
      field().set(object, value);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(toString(), e);
    }
  }

  /** Calls a private method that takes nothing. */
  public static void call(Class<?> owner, String name, Object object) {
    try {
      Method method = owner.getDeclaredMethod(name);
      method.setAccessible(true);
      method.invoke(object);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(name, e);
    }
  }

  Field field() throws NoSuchFieldException {
    Field field = owner.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}
