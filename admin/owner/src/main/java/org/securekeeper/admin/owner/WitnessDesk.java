package org.securekeeper.admin.owner;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.securekeeper.base.RateLimit;
import org.securekeeper.server.provision.Request;
import org.securekeeper.server.provision.WitnessCall;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers the calls to the service's {@link Witness}. Every write waits for one, so they have a
 * thread that no attestation can hold up.
 */
final class WitnessDesk {
  private static final Logger LOG = LoggerFactory.getLogger(WitnessDesk.class);
  private static final RateLimit COMPLAINTS = RateLimit.perMinute(3);

  /** A connection's credential is checked this often, since that reads the whole folder. */
  private static final Duration ADMISSION = Duration.ofSeconds(1);

  final EventLoopGroup thread =
      new NioEventLoopGroup(1, new DefaultThreadFactory("securekeeper-witness", true));
  private final OwnerFolder folder;
  private final Admission admission;

  WitnessDesk(OwnerFolder folder, Admission admission) {
    this.folder = folder;
    this.admission = admission;
  }

  /** One connection's calls. */
  final class Line {
    private @Nullable OwnerState admitted;
    private long admittedAt;

    /**
     * {@code reply} gets nothing for a stranger, or if the note is not on the disk. A replica's
     * connection then moves to the desk's thread, which spares each later call two hops.
     */
    @SuppressWarnings("FutureReturnValueIgnored")
    void call(Channel channel, byte[] message, Consumer<Optional<byte[]>> reply) {
      EventLoop desk = thread.next();
      if (desk.inEventLoop()) {
        reply.accept(answer(message));
        return;
      }
      desk.execute(
          () -> {
            Optional<byte[]> answer = answer(message);
            if (answer.isEmpty()) {
              reply.accept(answer);
            } else {
              channel
                  .deregister()
                  .addListener(
                      left -> desk.register(channel).addListener(in -> reply.accept(answer)));
            }
          });
    }

    private Optional<byte[]> answer(byte[] message) {
      try {
        int length = Math.max(0, message.length - Request.CREDENTIAL_LENGTH);
        WitnessCall call = WitnessCall.decode(ByteBuffer.wrap(message, 0, length));
        if (admitted == null || System.nanoTime() - admittedAt > ADMISSION.toNanos()) {
          admitted = admission.admit(call, message).orElse(null);
          admittedAt = System.nanoTime();
        }
        if (admitted != null) {
          LedgerStore store = new FolderLedgerStore(folder, admitted);
          byte[] note = new Witness(store).answer(call.statement(), call.notes());
          Dates dates = new Dates(store);
          if (call.statement().isPresent() && call.date().length > 0) {
            dates.hear(call.date(), call.statement().get());
          }
          return Optional.of(new WitnessCall.Reply(note, dates.nonce()).encode());
        }
      } catch (ProtocolException e) {
        LOG.debug("A call to the witness does not parse", e);
      } catch (IOException | RuntimeException e) {
        if (COMPLAINTS.allows()) {
          LOG.error("The witness in {} cannot answer: {}", folder.path(), e.toString());
        }
      }
      return Optional.empty();
    }
  }
}
