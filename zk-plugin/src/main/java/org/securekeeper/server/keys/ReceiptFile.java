package org.securekeeper.server.keys;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.server.provision.Request;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The owner's receipt for the last bundle, which shows a restored folder that it is old. It has a
 * file of its own, so that it outlasts the sealed file and the enclave's measurement.
 */
final class ReceiptFile {
  private static final Logger LOG = LoggerFactory.getLogger(ReceiptFile.class);

  private final Path file;
  private byte[] receipt = new byte[0];

  ReceiptFile(Path stateDir) {
    file = stateDir.resolve("receipt");
    if (Files.exists(file)) {
      try (InputStream in = Files.newInputStream(file)) {
        receipt = in.readNBytes(Request.MAX_RECEIPT_BYTES);
      } catch (IOException e) {
        LOG.warn("Cannot read {} ({}). The next bundle will replace it", file, e.toString());
      }
    }
  }

  /** Empty if there is none. */
  byte[] get() {
    return receipt;
  }

  void replace(byte[] newer) {
    receipt = newer;
  }

  void save() throws IOException {
    PrivateFiles.write(file, ByteBuffer.wrap(receipt));
  }
}
