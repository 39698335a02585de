package org.apache.zookeeper.server;

import io.netty.util.AttributeKey;
import java.lang.reflect.Field;

/** A private field of ZooKeeper's, with values of type {@code V}. {@link HookCheck} has seen it. */
record Private<V>(Class<?> owner, String name) {
  static final Private<RequestProcessor> BEHIND_PREP =
      new Private<>(PrepRequestProcessor.class, "nextProcessor");
  static final Private<RequestProcessor> BEHIND_LOG =
      new Private<>(SyncRequestProcessor.class, "nextProcessor");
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

  void set(Object object, V value) {
    try {
      field().set(object, value);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(toString(), e);
    }
  }

  Field field() throws NoSuchFieldException {
    Field field = owner.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}
