package org.apache.zookeeper.server.quorum;

import java.io.BufferedOutputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import org.apache.commons.io.input.UnsynchronizedBufferedInputStream;
import org.apache.jute.BinaryInputArchive;
import org.apache.zookeeper.server.Wakes;

/** Both ends of the link between a leader and a learner, with room for a whole batch. */
final class BatchStreams {
  /** ZooKeeper's own buffers take five proposals of 1 KiB. */
  private static final int BYTES = 128 << 10;

  private BatchStreams() {}

  /** Each read from the socket ends the batch that the packets before it have started. */
  static BinaryInputArchive from(Socket socket) throws IOException {
    InputStream bytes =
        new FilterInputStream(socket.getInputStream()) {
          @Override
          public int read(byte[] into, int offset, int length) throws IOException {
            Wakes.release();
            return in.read(into, offset, length);
          }
        };
    return BinaryInputArchive.getArchive(
        new UnsynchronizedBufferedInputStream.Builder()
            .setInputStream(bytes)
            .setBufferSize(BYTES)
            .get());
  }

  static BufferedOutputStream to(Socket socket) throws IOException {
    return new BufferedOutputStream(socket.getOutputStream(), BYTES);
  }
}
