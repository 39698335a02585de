package org.securekeeper.enclave;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.Duration;
import org.securekeeper.base.NativeFiles;

/** The JNI functions of native/crates/bridge. A handle belongs to one {@link Enclave}. */
final class Bridge {
  static final String LIBRARY = "libsecurekeeper_bridge.so";

  private static boolean loaded;

  private Bridge() {}

  /** Not a static initialiser, which would give its reason for failing to the first caller only. */
  static synchronized void load() {
    if (!loaded) {
      loaded =
          NativeFiles.load(
              LIBRARY,
              path -> {
                System.load(path.toString());
                return true;
              });
    }
  }

  static native long createSoftware(byte[] measurement);

  /** Takes a file name in the platform's encoding. */
  static native long loadRuntime(byte[] library) throws IOException;

  /** A handle, or the SDK's status negated. */
  static native long createSgx(long runtime, byte[] image);

  static long connect(Path socket, Duration patience) throws IOException {
    Charset charset = Charset.forName(System.getProperty("native.encoding"));
    return connectUnix(socket.toAbsolutePath().toString().getBytes(charset), patience.toMillis());
  }

  private static native long connectUnix(byte[] path, long patienceMillis) throws IOException;

  static native long connectVsock(int cid, long patienceMillis) throws IOException;

  static native byte[] quoteTarget() throws IOException;

  static native byte[] quote(byte[] report) throws IOException;

  static native int call(
      long handle,
      int op,
      ByteBuffer input,
      int inputOffset,
      int inputLength,
      ByteBuffer output,
      int outputOffset,
      int outputLength,
      long modelledCycles);

  static native void destroy(long handle);
}
