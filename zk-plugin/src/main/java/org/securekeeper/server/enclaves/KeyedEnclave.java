package org.securekeeper.server.enclaves;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.Enclave;
import org.securekeeper.enclave.Op;
import org.securekeeper.server.monitor.Count;

/**
 * An enclave that catches up with the replica's bundle before each call. Its one lock is the
 * monitor of the {@link Enclave}, which is held until the caller has read the output.
 */
public final class KeyedEnclave implements AutoCloseable {
  private static final ByteBuffer NOTHING = ByteBuffer.allocateDirect(0);
  private static final int KEPT_BYTES = 256 << 10;

  private final Enclave enclave;
  private final Supplier<@Nullable Bundle> current;
  private @Nullable Bundle loaded;

  /** It grows with the outputs, since one that does not fit takes a second call. */
  private ByteBuf ownScratch = direct(Long.BYTES);

  KeyedEnclave(Enclave enclave, Supplier<@Nullable Bundle> current) {
    this.enclave = enclave;
    this.current = current;
  }

  /** Makes one call. Neither function may keep the buffer that it gets. */
  public <T> T call(Op op, Consumer<ByteBuf> write, Function<ByteBuf, T> read) {
    ByteBuf input = ByteBufAllocator.DEFAULT.directBuffer();
    try {
      write.accept(input);
      synchronized (enclave) {
        return call(op, input, ownScratch, output -> read.apply(makeRoomFor(output)));
      }
    } finally {
      input.release();
    }
  }

  /** The same with the caller's own direct buffers, for an input that is already in one. */
  public <T> T call(Op op, ByteBuf input, ByteBuf scratch, Function<ByteBuf, T> read) {
    synchronized (enclave) {
      catchUp();
      ByteBuffer bytes = input.internalNioBuffer(input.readerIndex(), input.readableBytes());
      int length = ecall(op, bytes, scratch.internalNioBuffer(0, scratch.capacity()));
      if (length <= scratch.capacity()) {
        return read.apply(scratch.setIndex(0, length));
      }
      ByteBuf larger = ByteBufAllocator.DEFAULT.directBuffer(length);
      try {
        ecall(Op.FETCH, NOTHING, larger.internalNioBuffer(0, length));
        return read.apply(larger.writerIndex(length));
      } finally {
        larger.release();
      }
    }
  }

  /** Gives a session the page of rules that it has asked for. */
  public int givePage(int session, int number) {
    synchronized (enclave) {
      ByteBuffer page = Objects.requireNonNull(loaded).sealed.page(number);
      return call(Op.RULES, in -> in.writeInt(session).writeBytes(page), ByteBuf::readableBytes);
    }
  }

  /** See {@link Enclave#keep}. */
  public void keep() {
    enclave.keep();
  }

  /** See {@link Enclave#resume}. */
  public boolean resume() {
    synchronized (enclave) {
      loaded = null;
      return enclave.resume();
    }
  }

  void catchUp() {
    synchronized (enclave) {
      Bundle bundle = current.get();
      if (bundle == loaded || bundle == null) {
        return;
      }
      if (loaded == null || loaded.sealed != bundle.sealed) {
        ecall(Op.LOAD, bundle.sealed.head, NOTHING);
      }
      if (!bundle.dismissed.isEmpty()) {
        ByteBuffer epochs =
            ByteBuffer.allocateDirect(Integer.BYTES * (1 + bundle.dismissed.size()));
        epochs.putInt(bundle.dismissed.size());
        bundle.dismissed.forEach(epochs::putInt);
        ecall(Op.DISMISS, epochs.flip(), NOTHING);
      }
      loaded = bundle;
    }
  }

  private ByteBuf makeRoomFor(ByteBuf output) {
    if (output.readableBytes() > ownScratch.capacity() && ownScratch.capacity() < KEPT_BYTES) {
      ownScratch = direct(Math.min(KEPT_BYTES, 2 * output.readableBytes()));
    }
    return output;
  }

  private int ecall(Op op, ByteBuffer input, ByteBuffer output) {
    Count.ECALLS.add(1);
    return enclave.call(op, input, output);
  }

  private static ByteBuf direct(int bytes) {
    return Unpooled.wrappedBuffer(ByteBuffer.allocateDirect(bytes));
  }

  @Override
  public void close() {
    enclave.close();
  }
}
