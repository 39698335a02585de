package org.securekeeper.server.ledger;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The answering end of the links between ledgers. Each link has a thread, so that a peer which has
 * stopped reading holds up nobody else. Whoever dials gets to listen, and never to speak.
 */
final class Publisher {
  private static final Logger LOG = LoggerFactory.getLogger(Publisher.class);
  private static final long HELLO_NANOS = MILLISECONDS.toNanos(200);
  private static final int MAX_LINKS = 256;

  /** What a peer may ask for. */
  static final int NEWS = 1;

  static final int EXPORT = 2;
  static final int STRETCH = 3;
  static final int FOOTING = 4;

  /** The kinds of news. */
  static final int HELLO = 1;

  static final int ENDORSEMENT = 2;

  private static final class Subscriber {
    final Thread thread = Thread.currentThread();
    volatile int newsSent = -1;
  }

  private record Notice(Hello hello, int news) {}

  private final Disk disk;
  private final ThreadFactory threads = new DefaultThreadFactory("securekeeper-ledger-out", true);
  private final Semaphore room = new Semaphore(MAX_LINKS);
  private final List<Subscriber> subscribers = new CopyOnWriteArrayList<>();
  private volatile @Nullable Notice notice;
  private volatile @Nullable Feed feed;

  Publisher(Disk disk) {
    this.disk = disk;
  }

  /** From now on, peers get this hello and this feed's endorsements. One thread at a time. */
  void publish(Hello hello, @Nullable Feed source) {
    feed = source;
    Notice last = notice;
    if (last != null && !hello.isNewsAfter(last.hello)) {
      notice = new Notice(hello, last.news);
    } else {
      notice = new Notice(hello, last == null ? 0 : last.news + 1);
      wake();
    }
  }

  /** Ends every link, and gives out nothing of the ledger until the next hello. */
  void silence() {
    notice = null;
    feed = null;
    wake();
  }

  /** Gives the links a moment to carry the last news, before the process ends. */
  void flush() {
    Notice last = notice;
    long start = System.nanoTime();
    while (last != null
        && subscribers.stream().anyMatch(each -> each.newsSent != last.news)
        && System.nanoTime() - start < HELLO_NANOS) {
      LockSupport.parkNanos(MILLISECONDS.toNanos(1));
    }
  }

  /** The feed has a new head. */
  void wake() {
    for (Subscriber subscriber : subscribers) {
      LockSupport.unpark(subscriber.thread);
    }
  }

  void serve(Socket socket, DataInputStream in, Footing footing) throws IOException {
    if (!room.tryAcquire()) {
      socket.close();
    } else {
      threads.newThread(() -> answer(socket, in, footing)).start();
    }
  }

  private void answer(Socket socket, DataInputStream in, Footing footing) {
    try (socket) {
      DataOutputStream out =
          new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
      int wish = in.readInt();
      if (wish == NEWS) {
        sendNews(out);
      } else if (wish == FOOTING) {
        Frames.write(out, footing.encode());
      } else if (notice != null && (wish == EXPORT || wish == STRETCH)) {
        try (InputStream file = wish == EXPORT ? openExport() : openStretch(in)) {
          file.transferTo(out);
        }
      }
      out.flush();
    } catch (IOException | RuntimeException e) {
      LOG.debug("The ledger's link from {} has ended", socket.getRemoteSocketAddress(), e);
    } finally {
      room.release();
    }
  }

  /** Of the state that the last hello names. */
  private synchronized InputStream openExport() throws IOException {
    Feed source = feed;
    Notice last = notice;
    if (source == null || last == null || last.hello.statement() == null) {
      return disk.open(Shelf.EXPORT);
    }
    return spool(out -> ExportFile.write(source, out));
  }

  private InputStream openStretch(DataInputStream wish) throws IOException {
    long after = wish.readLong();
    long goal = wish.readLong();
    return spool(out -> Stretch.of(disk, after, goal).write(out));
  }

  /** One at a time, and through a file, so that a slow peer holds nothing up. */
  private synchronized InputStream spool(Disk.Content content) throws IOException {
    return disk.spool(content);
  }

  private void sendNews(DataOutputStream out) throws IOException {
    Subscriber self = new Subscriber();
    subscribers.add(self);
    try {
      long helloAt = System.nanoTime();
      long headSent = -1;
      for (Notice current = notice; current != null; current = notice) {
        // Endorsements are repeated with each hello, for a ledger that could not use them before.
        boolean due = current.news != self.newsSent || System.nanoTime() - helloAt >= 0;
        Feed source = feed;
        if (source != null) {
          Feed.Progress progress = source.progress();
          if (due || progress.headZxid() != headSent) {
            headSent = progress.headZxid();
            out.writeInt(ENDORSEMENT);
            Frames.write(out, progress.endorsement());
          }
        }
        if (due) {
          helloAt = System.nanoTime() + HELLO_NANOS;
          out.writeInt(HELLO);
          Frames.write(out, current.hello.encode());
        }
        out.flush();
        self.newsSent = current.news;
        LockSupport.parkNanos(helloAt - System.nanoTime());
      }
    } finally {
      subscribers.remove(self);
    }
  }
}
