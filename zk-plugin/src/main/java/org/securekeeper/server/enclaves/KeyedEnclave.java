package org.securekeeper.server.enclaves;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.Enclave;
import org.securekeeper.enclave.Op;
import org.securekeeper.server.monitor.Count;

/** An enclave that catches up with the replica's bundle before each call. */
public final class KeyedEnclave implements AutoCloseable {
  private static final ByteBuffer NOTHING = ByteBuffer.allocateDirect(0);

  private final Enclave enclave;
  private final Supplier<@Nullable Bundle> current;
  private @Nullable Bundle loaded;

  KeyedEnclave(Enclave enclave, Supplier<@Nullable Bundle> current) {
    this.enclave = enclave;
    this.current = current;
  }

  /**
   * Makes one call. Both buffers are direct, and stay the caller's.
   *
   * @return the output, to be released: {@code scratch} where it fits, else a new buffer
   */
  public synchronized ByteBuf call(Op op, ByteBuf input, ByteBuf scratch) {
    catchUp();
    int length =
        ecall(
            op,
            input.internalNioBuffer(input.readerIndex(), input.readableBytes()),
            scratch.internalNioBuffer(0, scratch.capacity()));
    if (length <= scratch.capacity()) {
      return scratch.setIndex(0, length).retain();
    }
    ByteBuf larger = ByteBufAllocator.DEFAULT.directBuffer(length);
    try {
      ecall(Op.FETCH, NOTHING, larger.internalNioBuffer(0, length));
      return larger.writerIndex(length).retain();
    } finally {
      larger.release();
    }
  }

  /** Gives a session the page of rules that it has asked for. */
  public synchronized void givePage(int session, int number) {
    ByteBuffer page = Objects.requireNonNull(loaded).sealed.page(number);
    ByteBuf input = ByteBufAllocator.DEFAULT.directBuffer(Integer.BYTES + page.remaining());
    try {
      ecall(Op.RULES, input.writeInt(session).writeBytes(page).nioBuffer(), NOTHING);
    } finally {
      input.release();
    }
  }

  synchronized void catchUp() {
    Bundle bundle = current.get();
    if (bundle == loaded || bundle == null) {
      return;
    }
    if (loaded == null || loaded.sealed != bundle.sealed) {
      ecall(Op.LOAD, bundle.sealed.head, NOTHING);
    }
    if (!bundle.dismissed.isEmpty()) {
      ByteBuf epochs = ByteBufAllocator.DEFAULT.directBuffer();
      try {
        epochs.writeInt(bundle.dismissed.size());
        bundle.dismissed.forEach(epochs::writeInt);
        ecall(Op.DISMISS, epochs.nioBuffer(), NOTHING);
      } finally {
        epochs.release();
      }
    }
    loaded = bundle;
  }

  private int ecall(Op op, ByteBuffer input, ByteBuffer output) {
    Count.ECALLS.add(1);
    return enclave.call(op, input, output);
  }

  @Override
  public void close() {
    enclave.close();
  }
}
