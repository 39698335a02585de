package org.securekeeper.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooDefs.Perms;

/**
 * One request in ZooKeeper's wire format, and the check of its reply. Both work on the network
 * buffer, since the generator shares its cores with the servers.
 *
 * @param request writes what follows the request header
 * @param check reads what follows the reply header, and says whether it is right
 */
record Call(int opcode, Consumer<ByteBuf> request, Predicate<ByteBuf> check) {
  private static final int ANY_VERSION = -1;
  private static final int STAT_BYTES = 68;
  private static final int STAT_DATA_LENGTH_AT = 52;
  private static final int SEQUENCE_DIGITS = 10;

  static Call get(String path, ByteBuf expected) {
    int length = expected.readableBytes();
    return new Call(
        OpCode.getData,
        out -> writeString(out, path).writeBoolean(false),
        in ->
            in.readInt() == length
                && ByteBufUtil.equals(in.readSlice(length), expected)
                && statHasLength(in, length));
  }

  static Call set(String path, ByteBuf data) {
    return new Call(
        OpCode.setData,
        out -> writeData(writeString(out, path), data).writeInt(ANY_VERSION),
        in -> statHasLength(in, data.readableBytes()));
  }

  /** Expects one child for each number below {@code count}, named by the prefix and the number. */
  static Call list(String path, String prefix, int count) {
    return new Call(
        OpCode.getChildren,
        out -> writeString(out, path).writeBoolean(false),
        in -> {
          if (in.readInt() != count) {
            return false;
          }
          BitSet seen = new BitSet(count);
          for (int i = 0; i < count; i++) {
            int number = numberAfter(prefix, readString(in));
            if (number >= count || !claim(seen, number)) {
              return false;
            }
          }
          return true;
        });
  }

  static Call create(String path, ByteBuf data) {
    return new Call(
        OpCode.create,
        out -> writeCreate(out, path, data, CreateMode.PERSISTENT),
        in -> readString(in).equals(path));
  }

  /** Expects a number that is not in {@code taken} yet, and adds it. */
  static Call createSequential(String prefix, ByteBuf data, BitSet taken) {
    return new Call(
        OpCode.create,
        out -> writeCreate(out, prefix, data, CreateMode.PERSISTENT_SEQUENTIAL),
        in -> {
          String path = readString(in);
          return path.length() == prefix.length() + SEQUENCE_DIGITS
              && claim(taken, numberAfter(prefix, path));
        });
  }

  static Call delete(String path) {
    return new Call(OpCode.delete, out -> writeString(out, path).writeInt(ANY_VERSION), in -> true);
  }

  static Call sync() {
    return new Call(OpCode.sync, out -> writeString(out, "/"), in -> readString(in).equals("/"));
  }

  static Call closeSession() {
    return new Call(OpCode.closeSession, out -> {}, in -> true);
  }

  static Call multi(List<Call> parts) {
    return new Call(
        OpCode.multi,
        out -> {
          for (Call part : parts) {
            part.request.accept(out.writeInt(part.opcode).writeBoolean(false).writeInt(-1));
          }
          out.writeInt(-1).writeBoolean(true).writeInt(-1);
        },
        in -> {
          // A failed multi has no error in its header: only the parts show it.
          for (Call part : parts) {
            if (in.readInt() != part.opcode
                || in.readBoolean()
                || in.readInt() != 0
                || !part.check.test(in)) {
              return false;
            }
          }
          return true;
        });
  }

  boolean accepts(ByteBuf reply) {
    try {
      return check.test(reply);
    } catch (IndexOutOfBoundsException | IllegalArgumentException malformed) {
      return false;
    }
  }

  private static void writeCreate(ByteBuf out, String path, ByteBuf data, CreateMode mode) {
    writeData(writeString(out, path), data).writeInt(1).writeInt(Perms.ALL);
    writeString(writeString(out, "world"), "anyone").writeInt(mode.toFlag());
  }

  private static ByteBuf writeString(ByteBuf out, String ascii) {
    out.writeInt(ascii.length()).writeCharSequence(ascii, US_ASCII);
    return out;
  }

  private static ByteBuf writeData(ByteBuf out, ByteBuf data) {
    int length = data.readableBytes();
    return out.writeInt(length).writeBytes(data, data.readerIndex(), length);
  }

  private static String readString(ByteBuf in) {
    return in.readSlice(in.readInt()).toString(US_ASCII);
  }

  private static boolean statHasLength(ByteBuf in, int length) {
    return in.readSlice(STAT_BYTES).getInt(STAT_DATA_LENGTH_AT) == length;
  }

  private static int numberAfter(String prefix, String name) {
    return name.startsWith(prefix)
        ? Integer.parseInt(name, prefix.length(), name.length(), 10)
        : -1;
  }

  private static boolean claim(BitSet taken, int number) {
    if (number < 0 || taken.get(number)) {
      return false;
    }
    taken.set(number);
    return true;
  }
}
