package org.securekeeper.server.ledger;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;

/** A data folder in memory. While it is full, nothing that needs a new block can be written. */
final class SimulatedDisk implements Disk {
  final NavigableMap<Long, Entry> log = new TreeMap<>();
  final NavigableSet<Long> snapshots = new TreeSet<>(List.of(0L));
  private final Map<String, byte[]> files = new TreeMap<>();
  long epoch;
  boolean isFull;

  static byte[] bytesOf(Content content) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    content.writeTo(new DataOutputStream(bytes));
    return bytes.toByteArray();
  }

  /** Keeps three snapshots, and the log from just before the oldest. */
  void purge() {
    while (snapshots.size() > 3) {
      snapshots.pollFirst();
    }
    Long needed = log.floorKey(snapshots.first());
    if (needed != null) {
      log.headMap(needed).clear();
    }
  }

  @Override
  public boolean has(String name) {
    return files.containsKey(name);
  }

  @Override
  public List<String> names() {
    return List.copyOf(files.keySet());
  }

  @Override
  public DataInputStream open(String name) throws IOException {
    if (!has(name)) {
      throw new NoSuchFileException(name);
    }
    return new DataInputStream(new ByteArrayInputStream(files.get(name)));
  }

  @Override
  public void write(String name, Content content) throws IOException {
    byte[] bytes = bytesOf(content);
    if (isFull && bytes.length > 0) {
      throw new IOException("No space left on device");
    }
    files.put(name, bytes);
  }

  @Override
  public void writeOver(String room, String name, byte[] content) throws IOException {
    if (content.length > open(room).available() && isFull) {
      throw new IOException("No space left on device");
    }
    files.remove(room);
    files.put(name, content);
  }

  @Override
  public InputStream spool(Content content) throws IOException {
    return new ByteArrayInputStream(bytesOf(content));
  }

  @Override
  public void delete(String name) {
    files.remove(name);
  }

  @Override
  public NavigableSet<Long> snapshots() {
    return snapshots;
  }

  @Override
  public long lastSnapshot() {
    return snapshots.last();
  }

  @Override
  public long epoch() {
    return epoch;
  }

  @Override
  public void readLog(long from, Predicate<Entry> reader) {
    for (Entry entry : log.tailMap(from).values()) {
      if (!reader.test(entry)) {
        return;
      }
    }
  }
}
