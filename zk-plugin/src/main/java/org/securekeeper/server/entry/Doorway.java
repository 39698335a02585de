package org.securekeeper.server.entry;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.util.List;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;
import org.apache.zookeeper.server.command.AbstractFourLetterCommand;
import org.apache.zookeeper.server.command.FourLetterCommands;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.backup.OwnerDoor;
import org.securekeeper.server.monitor.Count;
import org.securekeeper.server.monitor.SparingLog;
import org.securekeeper.server.provision.Transfer;

/**
 * Sorts a new connection by its first bytes. TLS goes to an enclave, and the owner to its door.
 * Anything else may say one four-letter word: no other byte of it ever reaches ZooKeeper, so it
 * cannot get a session.
 */
final class Doorway extends ByteToMessageDecoder {
  private static final SparingLog LOG = new SparingLog(Doorway.class);
  private static final byte TLS_HANDSHAKE = 0x16;

  private final Supplier<@Nullable String> refusals;
  private final Supplier<EntryHandler> entry;
  private final OwnerDoor door;
  private boolean shut;

  Doorway(Supplier<@Nullable String> refusals, OwnerDoor door, Supplier<EntryHandler> entry) {
    this.refusals = refusals;
    this.door = door;
    this.entry = entry;
  }

  @Override
  protected void decode(ChannelHandlerContext ctx, ByteBuf in, List<Object> out)
      throws SSLException {
    if (!shut && in.getByte(in.readerIndex()) == TLS_HANDSHAKE) {
      if (refusals.get() == null) {
        ctx.pipeline().replace(this, "entry", entry.get());
        return;
      }
      refuse(ctx);
    } else if (!shut && in.readableBytes() >= Integer.BYTES) {
      word(ctx, in, out);
    }
    if (shut) {
      in.skipBytes(in.readableBytes());
    }
  }

  private void word(ChannelHandlerContext ctx, ByteBuf in, List<Object> out) throws SSLException {
    int word = in.getInt(in.readerIndex());
    if (word == Transfer.MAGIC) {
      in.skipBytes(in.readableBytes());
      door.takeOver(ctx);
      return;
    }
    if (!FourLetterCommands.isKnown(word)) {
      LOG.warn(
          "Closing the connection from {}: it does not speak TLS. A Java client needs"
              + " zookeeper.client.secure=true and a certificate",
          ctx.channel().remoteAddress());
      refuse(ctx);
      return;
    }
    int length = Integer.BYTES + (word == FourLetterCommands.setTraceMaskCmd ? Long.BYTES : 0);
    if (in.readableBytes() < length) {
      return;
    }
    shut = true;
    String refusal = refusals.get();
    if (refusal != null && asksWhetherServing(word)) {
      String answer =
          word == FourLetterCommands.isroCmd
              ? "null"
              : "%s\nThis replica serves no client: %s\n"
                  .formatted(AbstractFourLetterCommand.ZK_NOT_SERVING, refusal);
      ctx.writeAndFlush(Unpooled.copiedBuffer(answer, UTF_8))
          .addListener(ChannelFutureListener.CLOSE);
    } else {
      out.add(in.readRetainedSlice(length));
    }
  }

  private static boolean asksWhetherServing(int word) {
    return (word == FourLetterCommands.srvrCmd
            || word == FourLetterCommands.statCmd
            || word == FourLetterCommands.isroCmd)
        && FourLetterCommands.isEnabled(FourLetterCommands.getCommandString(word));
  }

  private void refuse(ChannelHandlerContext ctx) {
    shut = true;
    Count.REFUSED_CONNECTIONS.add(1);
    var unused = ctx.close();
  }
}
