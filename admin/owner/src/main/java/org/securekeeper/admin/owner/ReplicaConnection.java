package org.securekeeper.admin.owner;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.channel.SimpleChannelInboundHandler;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.Admission.Admitted;
import org.securekeeper.base.RateLimit;
import org.securekeeper.server.provision.Answer;
import org.securekeeper.server.provision.WitnessCall;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One connection to the attestation service: a request, its answer, and only then the next. */
@SuppressWarnings("FutureReturnValueIgnored")
final class ReplicaConnection extends SimpleChannelInboundHandler<ByteBuf> {
  private static final Logger LOG = LoggerFactory.getLogger(ReplicaConnection.class);
  private static final RateLimit COMPLAINTS = RateLimit.perMinute(3);

  private final Admission admission;
  private final RollCall rollCall;
  private final Attester attester;
  private final WitnessDesk.Line witness;
  private final CollectedTrails trails;
  private final Executor workers;
  private final Runnable onAdmitted;

  private boolean busy;
  private volatile boolean enrolled;
  private volatile @Nullable String reporter;
  private volatile byte[] challenge = new byte[0];

  ReplicaConnection(
      Admission admission,
      RollCall rollCall,
      Attester attester,
      WitnessDesk.Line witness,
      CollectedTrails trails,
      Executor workers,
      Runnable onAdmitted) {
    this.admission = admission;
    this.rollCall = rollCall;
    this.attester = attester;
    this.witness = witness;
    this.trails = trails;
    this.workers = workers;
    this.onAdmitted = onAdmitted;
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, ByteBuf frame) {
    if (busy) {
      context.close();
      return;
    }
    busy = true;
    byte[] message = ByteBufUtil.getBytes(frame);
    if (WitnessCall.isIn(message)) {
      witness.call(
          context.channel(),
          message,
          reply -> reply.ifPresentOrElse(it -> sendAsWitness(context, it), context::close));
      return;
    }
    String origin = String.valueOf(context.channel().remoteAddress()).replaceFirst("^/", "");
    // Deciding reads files and may fetch collateral, so it stays off the event loop.
    workers.execute(() -> send(context, decide(message, origin).encode()));
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    String replica = reporter;
    if (replica != null && !context.executor().isShuttingDown()) {
      workers.execute(() -> attester.hungUp(replica));
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    LOG.debug("Closing the connection from {}", context.channel().remoteAddress(), cause);
    context.close();
  }

  private Answer decide(byte[] message, String origin) {
    // A challenge holds for the next request on this connection, and for nothing else.
    byte[] nonce = challenge;
    challenge = new byte[0];
    enrolled = false;
    try {
      OptionalInt wanted = admission.wanted(message);
      if (wanted.isPresent()) {
        enrolled = true;
        return Answer.wanting(wanted.getAsInt());
      }
      Optional<Admitted> admitted = admission.admit(message, origin);
      if (admitted.isEmpty()) {
        return Answer.refused(0, Admission.REFUSAL);
      }
      enrolled = true;
      onAdmitted.run();
      if (admitted.get().request.trail().isPresent()) {
        return trails.take(admitted.get().replica.name(), admitted.get().request.trail().get());
      }
      if (!rollCall.isOverWith(admitted.get())) {
        return Answer.current(admitted.get().state.serial(), List.of());
      }
      Admitted asking = admission.observe(admitted.get());
      Answer answer =
          asking.request.evidence().length == 0
              ? attester.report(asking)
              : attester.attest(asking, nonce);
      challenge = answer.nonce();
      // A replica hangs up after a refusal, which says nothing of its health.
      reporter = answer.isRefusal() ? null : asking.replica.name();
      if (!answer.isRefusal()) {
        attester.tend(asking);
      }
      return answer;
    } catch (ProtocolException e) {
      return Answer.refused(0, "its request does not parse: " + e.getMessage());
    } catch (IOException | RuntimeException e) {
      if (COMPLAINTS.allows()) {
        LOG.error(
            "Cannot answer {}: {}",
            origin,
            e instanceof CommandException ? e.getMessage() : e.toString());
      }
      return Answer.refused(0, "the service has failed, and its own output says why");
    }
  }

  private void sendAsWitness(ChannelHandlerContext context, byte[] reply) {
    if (!enrolled) {
      enrolled = true;
      onAdmitted.run();
    }
    send(context, reply);
  }

  private void send(ChannelHandlerContext context, byte[] answer) {
    if (context.executor().isShuttingDown()) {
      return;
    }
    // The listener is in place before the write, and so before the next request can arrive.
    ChannelPromise sending = context.newPromise();
    sending.addListener(
        sent -> {
          if (sent.isSuccess() && enrolled) {
            busy = false;
          } else {
            context.close();
          }
        });
    context.writeAndFlush(Unpooled.wrappedBuffer(answer), sending);
  }
}
