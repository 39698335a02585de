package org.securekeeper.server.ledger;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.NavigableSet;
import java.util.function.Predicate;

/** The files of the ledger's folder, and ZooKeeper's own to read. */
interface Disk {
  interface Content {
    void writeTo(DataOutputStream out) throws IOException;
  }

  boolean has(String name);

  List<String> names() throws IOException;

  DataInputStream open(String name) throws IOException;

  /** Replaces the file in one step. */
  void write(String name, Content content) throws IOException;

  /** The same, over the blocks of the file {@code room}, which is then gone. It needs no others. */
  void writeOver(String room, String name, byte[] content) throws IOException;

  /** Gives back what {@code content} writes, from a file that has no name and is never synced. */
  InputStream spool(Content content) throws IOException;

  void delete(String name) throws IOException;

  /** The zxids of ZooKeeper's snapshots. */
  NavigableSet<Long> snapshots() throws IOException;

  /** Of the snapshot that this process last read or wrote. It costs nothing to ask. */
  long lastSnapshot();

  /** Of the last leader whose history this server has had on its disk, or 0. */
  long epoch() throws IOException;

  /** Gives {@code reader} the log's entries from this zxid on, for as long as it returns true. */
  void readLog(long from, Predicate<Entry> reader) throws IOException;
}
