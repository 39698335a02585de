package org.securekeeper.admin.offline;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.FunctionMapper;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.enclave.NativeFiles;
import org.securekeeper.enclave.UnavailableException;

/** One codec of {@code native/crates/offline}, whose source gives each message. */
final class CoreLibrary implements AutoCloseable {
  static final int STORE_NODE = 1;
  static final int OPEN_NODE = 2;
  static final int STORE_ID = 3;
  static final int OPEN_ID = 4;
  static final int ACCESS = 5;
  static final int PADDING = 6;

  private static final long REFUSED = -1;
  private static @Nullable NativeLibrary library;

  private @Nullable Pointer codec;
  private ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 12);

  CoreLibrary(byte @Nullable [] keyset, Policy policy) {
    load();
    int length = fill(new Message().bytes(keyset).bytes(policy.encode()));
    codec = open(buffer, length);
    buffer.put(0, new byte[length]);
    if (codec == null) {
      throw new CommandException(
          "The trusted core refuses the owner's keys or policy. Restore the owner's folder from its backup.");
    }
  }

  /**
   * Returns the answer, to be read from its start.
   *
   * @throws IllegalArgumentException if the core refuses the request, as it does a path that is not
   *     legal
   */
  synchronized Message call(int op, Message request) {
    Pointer open = Objects.requireNonNull(codec, "the codec is closed");
    while (true) {
      int length = fill(request);
      long answer = call(open, op, buffer, length, buffer.capacity());
      if (answer == REFUSED) {
        throw new IllegalArgumentException("the trusted core refuses this path or id");
      } else if (answer < 0) {
        throw new IllegalStateException("the trusted core panicked");
      } else if (answer <= buffer.capacity()) {
        byte[] bytes = new byte[(int) answer];
        buffer.get(0, bytes);
        return new Message(ByteBuffer.wrap(bytes));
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

  private int fill(Message message) {
    int length = message.content.position();
    reserve(length);
    buffer.put(0, message.content, 0, length);
    return length;
  }

  private void reserve(int length) {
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

  /** A request being written, or an answer being read. */
  static final class Message {
    private ByteBuffer content;

    Message() {
      this(ByteBuffer.allocate(256));
    }

    private Message(ByteBuffer content) {
      this.content = content;
    }

    Message i32(int value) {
      room(Integer.BYTES).putInt(value);
      return this;
    }

    Message bytes(byte @Nullable [] value) {
      if (value == null) {
        return i32(-1);
      }
      i32(value.length).room(value.length).put(value);
      return this;
    }

    Message string(String value) {
      return bytes(value.getBytes(UTF_8));
    }

    int nextInt() {
      return content.getInt();
    }

    byte @Nullable [] nextBytes() {
      int length = content.getInt();
      if (length < 0) {
        return null;
      }
      byte[] value = new byte[length];
      content.get(value);
      return value;
    }

    String nextString() {
      return new String(Objects.requireNonNull(nextBytes()), UTF_8);
    }

    private ByteBuffer room(int length) {
      if (content.remaining() < length) {
        content = ByteBuffer.allocate(content.capacity() + length + 64).put(content.flip());
      }
      return content;
    }
  }
}
