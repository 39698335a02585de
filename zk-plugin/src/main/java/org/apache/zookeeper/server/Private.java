package org.apache.zookeeper.server;

import java.lang.reflect.Field;

/** A private field of ZooKeeper's, in objects of type {@code O}. */
final class Private<O, V> {
  static final Private<PrepRequestProcessor, RequestProcessor> BEHIND_PREP =
      new Private<>(PrepRequestProcessor.class, "nextProcessor", RequestProcessor.class);
  static final Private<SyncRequestProcessor, RequestProcessor> BEHIND_LOG =
      new Private<>(SyncRequestProcessor.class, "nextProcessor", RequestProcessor.class);
  static final Private<ZooKeeperServer, RequestThrottler> THROTTLER =
      new Private<>(ZooKeeperServer.class, "requestThrottler", RequestThrottler.class);

  private final Field field;
  private final Class<V> type;

  private Private(Class<O> owner, String name, Class<V> type) {
    try {
      field = owner.getDeclaredField(name);
    } catch (NoSuchFieldException e) {
      throw new LinkageError(name, e);
    }
    field.setAccessible(true);
    this.type = type;
  }

  V get(O object) {
    try {
      return type.cast(field.get(object));
    } catch (IllegalAccessException e) {
      throw new LinkageError(field.toString(), e);
    }
  }

  void set(O object, V value) {
    try {
      field.set(object, value);
    } catch (IllegalAccessException e) {
      throw new LinkageError(field.toString(), e);
    }
  }
}
