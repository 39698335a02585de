package org.apache.zookeeper.server;

import java.util.concurrent.LinkedBlockingQueue;

/** The queue of one of ZooKeeper's threads, which it wakes at the end of the sender's batch. */
public class BatchQueue<T> extends LinkedBlockingQueue<T> {
  private static final long serialVersionUID = 1;

  final transient Bell bell = new Bell();

  @Override
  public boolean offer(T item) {
    boolean added = super.offer(item);
    added();
    return added;
  }

  void added() {
    bell.ring();
  }

  @Override
  public void put(T item) {
    add(item);
  }

  @Override
  public T take() throws InterruptedException {
    T item;
    while ((item = poll()) == null) {
      bell.await(() -> !isEmpty());
    }
    return item;
  }
}
