package org.securekeeper.server.enclaves;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * A sealed file that an enclave has checked, in its parts: the head that every enclave loads, and
 * the pages of the clients' rules, of which an enclave takes one for each client.
 */
final class SealedFile {
  private static final int PAGE_HEADER = 2 * Integer.BYTES;

  final ByteBuffer head;
  private final ByteBuffer file;
  private final int[] starts;
  private final int[] numbers;

  SealedFile(ByteBuffer file) {
    this.file = file;
    head = file.slice(0, Integer.BYTES + file.getInt(0));
    starts = IntStream.iterate(head.limit(), at -> at < file.limit(), this::end).toArray();
    numbers = Arrays.stream(starts).map(file::getInt).toArray();
  }

  /** The last page whose number is at most this one. The first page has number 0. */
  ByteBuffer page(int number) {
    int found = Arrays.binarySearch(numbers, number);
    int start = starts[found >= 0 ? found : -found - 2];
    return file.slice(start, end(start) - start);
  }

  private int end(int start) {
    return start + PAGE_HEADER + file.getInt(start + Integer.BYTES);
  }
}
