package org.securekeeper.admin.offline;

import com.sun.jna.FunctionMapper;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.base.NativeFiles;
import org.securekeeper.base.UnavailableException;

/** One codec of {@code native/crates/offline}, whose source gives each message. */
final class CoreLibrary implements AutoCloseable {
  static final int STORE_NODE = 1;
  static final int OPEN_NODE = 2;
  static final int STORE_ID = 3;
  static final int OPEN_ID = 4;
  static final int ACCESS = 5;
  static final int PADDING = 6;
  private static final int IS_PLAIN = 7;
  static final int WRITER_OF_CLIENT = 8;
  static final int WRITER_OF_NODE = 9;

  private static final long REFUSED = -1;
  private static @Nullable NativeLibrary library;
  private static @Nullable CoreLibrary keyless;

  private @Nullable Pointer codec;
  private ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 12);

  CoreLibrary(byte @Nullable [] keyset, Policy policy) {
    load();
    int length = fill(nullable(new FieldWriter(), keyset).bytes(policy.encode()).toBytes());
    codec = open(buffer, length);
    buffer.put(0, new byte[length]);
    if (codec == null) {
      throw new CommandException(
          "The trusted core refuses the owner's keys or policy. Restore the owner's folder from its backup.");
    }
  }

  static synchronized boolean isPlain(String path) {
    if (keyless == null) {
      keyless = new CoreLibrary(null, Policy.NONE);
    }
    return keyless.call(IS_PLAIN, new FieldWriter().string(path), FieldReader::i32) == 1;
  }

  /**
   * Returns what {@code reader} makes of the answer.
   *
   * @throws IllegalArgumentException if the core refuses the request, as it does a path that is not
   *     legal
   */
  synchronized <T> T call(int op, FieldWriter request, FieldReader.Item<T> reader) {
    Pointer open = Objects.requireNonNull(codec, "the codec is closed");
    while (true) {
      int length = fill(request.toBytes());
      long answer = call(open, op, buffer, length, buffer.capacity());
      if (answer == REFUSED) {
        throw new IllegalArgumentException("the trusted core refuses this path or id");
      } else if (answer < 0) {
        throw new IllegalStateException("the trusted core panicked");
      } else if (answer <= buffer.capacity()) {
        try {
          return reader.read(new FieldReader(buffer.slice(0, (int) answer)));
        } catch (ProtocolException e) {
          throw new IllegalStateException("the trusted core's answer does not parse", e);
        }
      }
      reserve(Math.toIntExact(answer));
    }
  }

  @Override
  public synchronized void close() {
    if (codec != null) {
      close(codec);
      codec = null;
    }
  }

  /** ZooKeeper's encoding gives a null buffer the length -1. */
  static FieldWriter nullable(FieldWriter out, byte @Nullable [] value) {
    return value == null ? out.i32(-1) : out.bytes(value);
  }

  static byte @Nullable [] nullable(FieldReader in) throws ProtocolException {
    int length = in.i32();
    return length < 0 ? null : in.raw(length);
  }

  private int fill(byte[] message) {
    reserve(message.length);
    buffer.put(0, message);
    return message.length;
  }

  synchronized void reserve(int length) {
    if (length > buffer.capacity()) {
      buffer = ByteBuffer.allocateDirect(length + length / 2);
    }
  }

  /** Direct mapping: a migration makes millions of calls, which a proxy would slow. */
  private static synchronized void load() {
    if (library != null) {
      return;
    }
    FunctionMapper prefix = (lib, method) -> "securekeeper_offline_" + method.getName();
    Map<String, ?> options = Map.of(Library.OPTION_FUNCTION_MAPPER, prefix);
    try {
      library =
          NativeFiles.load(
              "libsecurekeeper_offline.so",
              path -> NativeLibrary.getInstance(path.toString(), options));
    } catch (UnavailableException e) {
      throw new CommandException(String.valueOf(e.getMessage()), e);
    }
    Native.register(CoreLibrary.class, library);
  }

  private static native @Nullable Pointer open(ByteBuffer input, int length);

  private static native long call(
      Pointer codec, int op, ByteBuffer buffer, int length, int capacity);

  private static native void close(Pointer codec);
}
