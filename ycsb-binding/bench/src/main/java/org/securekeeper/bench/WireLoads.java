package org.securekeeper.bench;

import java.time.Duration;
import java.util.BitSet;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The mix and the single operations. Choices are seeded, so every system gets the same ones. */
final class WireLoads {
  static final int MIX_GET_PERCENT = 70;

  private static final int CHILDREN = 20;
  private static final int ONE_DIRECTORY = Integer.MAX_VALUE;

  private WireLoads() {}

  /** Gets and sets of nodes that are chosen uniformly. */
  static class GetAndSet extends WireLoad {
    private final SplittableRandom random = new SplittableRandom(1);
    private final Tree tree;
    private final int nodes;
    private final int getPercent;

    GetAndSet(Generator generator, Row row, Tree tree, int getPercent) {
      super(generator, row.clients());
      this.tree = tree;
      this.nodes = row.nodes();
      this.getPercent = getPercent;
    }

    @Override
    final Call next() {
      int node = random.nextInt(nodes);
      return random.nextInt(100) < getPercent
          ? Call.get(tree.path(node), tree.data(node))
          : Call.set(tree.path(node), tree.data(node));
    }
  }

  static final class PacedMix extends GetAndSet {
    private final double perSecond;

    PacedMix(Generator generator, Row row, Tree tree, double perSecond) {
      super(generator, row, tree, MIX_GET_PERCENT);
      this.perSecond = perSecond;
    }

    @Override
    public Tally run(Duration length) {
      return generator.await(
          length, () -> PacedLoop.start(sessions, perSecond, this::next, length));
    }
  }

  static Load list(Generator generator, Row row) {
    int directories = Math.max(1, row.nodes() / CHILDREN);
    Tree tree = new Tree(generator, CHILDREN, row.payload());
    tree.growTo(directories * CHILDREN);
    SplittableRandom random = new SplittableRandom(1);
    return new WireLoad(generator, row.clients()) {
      @Override
      Call next() {
        return Call.list(tree.directory(random.nextInt(directories)), Tree.NODE_PREFIX, CHILDREN);
      }

      @Override
      public void close() {
        super.close();
        tree.remove(IntStream.range(0, tree.size()), tree::path);
      }
    };
  }

  static Load create(Generator generator, Row row) {
    Tree tree = new Tree(generator, ONE_DIRECTORY, row.payload());
    return new WireLoad(generator, row.clients()) {
      private int made;

      @Override
      Call next() {
        int node = made++;
        return Call.create(tree.path(node), tree.data(node));
      }

      @Override
      public void close() {
        super.close();
        tree.remove(IntStream.range(0, made), tree::path);
      }
    };
  }

  static Load sequential(Generator generator, Row row) {
    Tree tree = new Tree(generator, ONE_DIRECTORY, row.payload());
    String prefix = tree.directory(0) + "/" + Tree.NODE_PREFIX;
    BitSet taken = new BitSet();
    Call call = Call.createSequential(prefix, tree.data(0), taken);
    return new WireLoad(generator, row.clients()) {
      @Override
      Call next() {
        return call;
      }

      @Override
      public void close() {
        super.close();
        tree.remove(taken.stream(), n -> prefix + Long.toString(10_000_000_000L + n).substring(1));
      }
    };
  }

  /** Deletes nodes that were made between the rounds. A round ends early if they run out. */
  static Load delete(Generator generator, Row row) {
    Tree tree = new Tree(generator, ONE_DIRECTORY, row.payload());
    return new WireLoad(generator, row.clients()) {
      private double perSecond = 10_000;
      private int deleted;

      @Override
      public void prepare(Duration length) {
        tree.growTo(deleted + (int) Math.ceil(perSecond * length.toNanos() / 1e9));
      }

      @Override
      @Nullable Call next() {
        return deleted < tree.size() ? Call.delete(tree.path(deleted++)) : null;
      }

      @Override
      public Tally run(Duration length) {
        long start = System.nanoTime();
        Tally tally = super.run(length);
        perSecond = Math.max(1, 1.25e9 * tally.operations() / (System.nanoTime() - start));
        return tally;
      }

      @Override
      public void close() {
        super.close();
        tree.remove(IntStream.range(deleted, tree.size()), tree::path);
      }
    };
  }
}
