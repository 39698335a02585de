package org.securekeeper.server.enclaves;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.securekeeper.enclave.EnclaveException;
import org.securekeeper.enclave.Fault;
import org.securekeeper.enclave.Op;
import org.securekeeper.server.monitor.Count;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A replica's one enclave outside the pool. It numbers sequential creates while the replica leads,
 * and says whose data this is. It keeps nothing between calls, so a new one can finish any call.
 */
public final class CounterEnclave {
  private static final Logger LOG = LoggerFactory.getLogger(CounterEnclave.class);

  /** The stored name and payload of a sequential node, and with the ledger on, a stamp for it. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared, and ZooKeeper wants an array.
  public record Numbered(String chunk, byte[] envelope, byte[] stamp) {}

  private final Supplier<KeyedEnclave> factory;
  private volatile @Nullable KeyedEnclave enclave;

  public CounterEnclave(Supplier<KeyedEnclave> factory) {
    this.factory = factory;
  }

  /**
   * Numbers the pending blobs from {@code first} on: the first of them, and those up to a bad one.
   */
  public List<Numbered> number(int first, List<byte[]> pending) {
    Consumer<ByteBuf> write =
        in -> {
          in.writeInt(first);
          pending.forEach(blob -> in.writeInt(blob.length).writeBytes(blob));
        };
    return call(Op.NUMBER, write, CounterEnclave::read);
  }

  private static List<Numbered> read(ByteBuf output) {
    List<Numbered> nodes = new ArrayList<>();
    while (output.isReadable()) {
      nodes.add(new Numbered(new String(field(output), UTF_8), field(output), field(output)));
    }
    return nodes;
  }

  private static byte[] field(ByteBuf output) {
    return ByteBufUtil.getBytes(output.readSlice(output.readInt()));
  }

  /** Whether this cluster's name key made this name of a child of the root. */
  public boolean recognizes(String storedName) {
    return call(Op.RECOGNIZE, in -> in.writeCharSequence(storedName, UTF_8), ByteBuf::readInt) == 1;
  }

  private <T> T call(Op op, Consumer<ByteBuf> write, Function<ByteBuf, T> read) {
    KeyedEnclave tried = enclave;
    if (tried != null) {
      try {
        return tried.call(op, write, read);
      } catch (EnclaveException e) {
        if (isAboutTheInput(e.fault())) {
          throw e;
        }
        LOG.warn("Replacing the counter enclave. {}", e.getMessage());
        Count.ENCLAVE_DEATHS.add(1);
        tried.close();
      }
    }
    return replace(tried).call(op, write, read);
  }

  private synchronized KeyedEnclave replace(@Nullable KeyedEnclave tried) {
    KeyedEnclave present = enclave;
    if (present == null || present == tried) {
      enclave = null;
      present = factory.get();
      enclave = present;
    }
    return present;
  }

  private static boolean isAboutTheInput(Fault fault) {
    return fault == Fault.MALFORMED
        || fault == Fault.PENDING
        || fault == Fault.EPOCH
        || fault == Fault.ORDER;
  }
}
