package org.securekeeper.bench;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Numbered nodes on one system, at {@code /root/dir-<d>/node-<n>}. A node's data follows from its
 * number, so any read can be checked.
 */
final class Tree {
  static final int MAX_PAYLOAD = 65_536;
  static final String NODE_PREFIX = "node-";

  private static final int DISTINCT_PAYLOADS = 1 << 20;
  private static final ByteBuf NOISE = noise();
  private static final int MULTI_BYTES = 128 * 1024;
  private static final int CREATE_OVERHEAD = 128;

  private final Generator generator;
  private final String root;
  private final int perDirectory;
  private final int payload;
  private int directories;
  private int size;

  Tree(Generator generator, int perDirectory, int payload) {
    this.generator = generator;
    this.root = "/" + generator.unusedName();
    this.perDirectory = perDirectory;
    this.payload = payload;
    generator.require(1, i -> Call.create(root, Unpooled.EMPTY_BUFFER));
    growTo(0);
  }

  private static ByteBuf noise() {
    byte[] bytes = new byte[DISTINCT_PAYLOADS + MAX_PAYLOAD];
    new Random(1).nextBytes(bytes);
    return Unpooled.directBuffer(bytes.length).writeBytes(bytes);
  }

  String directory(int number) {
    return root + "/dir-" + number;
  }

  String path(int node) {
    return directory(node / perDirectory) + "/" + NODE_PREFIX + node % perDirectory;
  }

  ByteBuf data(int node) {
    return NOISE.slice(node % DISTINCT_PAYLOADS, payload);
  }

  /** Creates the nodes below {@code count} that no earlier call has created. */
  void growTo(int count) {
    int needed = Math.max(0, count - 1) / perDirectory + 1;
    inBulk(directories, needed, d -> Call.create(directory(d), Unpooled.EMPTY_BUFFER));
    directories = Math.max(directories, needed);
    inBulk(size, count, node -> Call.create(path(node), data(node)));
    size = Math.max(size, count);
  }

  int size() {
    return size;
  }

  /** Deletes the nodes at these paths. */
  void remove(IntStream numbers, IntFunction<String> path) {
    int[] all = numbers.toArray();
    inBulk(0, all.length, i -> Call.delete(path.apply(all[i])));
  }

  private void inBulk(int from, int to, IntFunction<Call> call) {
    int batch = MULTI_BYTES / (payload + CREATE_OVERHEAD);
    generator.require(
        (Math.max(0, to - from) + batch - 1) / batch,
        i -> {
          int first = from + i * batch;
          return Call.multi(
              IntStream.range(first, Math.min(to, first + batch)).mapToObj(call).toList());
        });
  }
}
