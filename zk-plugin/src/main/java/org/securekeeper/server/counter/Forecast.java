package org.securekeeper.server.counter;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.function.BiFunction;
import org.apache.jute.BinaryInputArchive;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.proto.CreateRequest;
import org.apache.zookeeper.server.Request;
import org.jspecify.annotations.Nullable;
import org.securekeeper.server.enclaves.CounterEnclave.Numbered;

/**
 * Lets sequential creates share a call into the counter enclave. Those that wait for the same
 * parent will get the next numbers, unless one fails or another create comes between. Then the rest
 * is thrown away, and the next call looks less far ahead.
 */
final class Forecast {
  private static final int MOST_REQUESTS = 64;
  private static final int MOST_BYTES = 40 << 10;
  private static final Set<Integer> CREATES =
      Set.of(OpCode.create, OpCode.create2, OpCode.createTTL);

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Guess(int number, byte[] blob, Numbered node) {}

  private final BiFunction<Integer, List<byte[]>, List<Numbered>> counter;
  private final Iterable<Request> waiting;
  private final Queue<Guess> guesses = new ArrayDeque<>();

  /** How many of the last call's results have been of use. */
  private int used;

  Forecast(BiFunction<Integer, List<byte[]>, List<Numbered>> counter, Iterable<Request> waiting) {
    this.counter = counter;
    this.waiting = waiting;
  }

  /** A part of a multi looks no further, or each would read the same waiting requests again. */
  Numbered number(int number, CreateRequest create, boolean inMulti) {
    Guess next = guesses.poll();
    if (next != null && next.number == number && Arrays.equals(next.blob, create.getData())) {
      used++;
      return next.node;
    }
    guesses.clear();
    List<byte[]> blobs = withTheNext(create, inMulti ? 0 : Math.min(2 * used, MOST_REQUESTS));
    used = 1;
    List<Numbered> nodes = counter.apply(number, blobs);
    for (int i = 1; i < nodes.size(); i++) {
      guesses.add(new Guess(number + i, blobs.get(i), nodes.get(i)));
    }
    return nodes.get(0);
  }

  private List<byte[]> withTheNext(CreateRequest first, int reach) {
    List<byte[]> blobs = new ArrayList<>(List.of(first.getData()));
    int bytes = first.getData().length;
    Iterator<Request> requests = waiting.iterator();
    for (int i = 0; i < reach && bytes < MOST_BYTES && requests.hasNext(); i++) {
      Request request = requests.next();
      if (CREATES.contains(request.type)) {
        // A copy, since a request keeps the record that was read from it, even a broken one.
        byte[] body = request.readRequestBytes();
        bytes += body.length;
        CreateRequest create = bytes < MOST_BYTES ? createIn(body) : null;
        if (create != null
            && create.getData() != null
            && first.getPath().equals(create.getPath())) {
          blobs.add(create.getData());
        }
      }
    }
    return blobs;
  }

  private static @Nullable CreateRequest createIn(byte[] body) {
    try {
      CreateRequest create = new CreateRequest();
      create.deserialize(BinaryInputArchive.getArchive(new ByteArrayInputStream(body)), "create");
      return create;
    } catch (IOException unreadable) {
      return null; // ZooKeeper refuses it in its turn.
    }
  }
}
