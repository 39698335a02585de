package org.securekeeper.admin.exposure;

/** The reads of a set of nodes, one of each. */
public final class ReadTally {
  private long reads;
  private double bits;
  private long bytes;

  /**
   * The means of one read.
   *
   * @param doubtBits log2 of the number of nodes that the host takes it for
   * @param bytes the stored payload bytes that it fetches
   */
  public record Summary(double doubtBits, long bytes) {}

  void add(int nodes, long fetched) {
    reads++;
    bits += Math.log(nodes) / Math.log(2);
    bytes += fetched;
  }

  Summary summary() {
    return reads == 0 ? new Summary(0, 0) : new Summary(bits / reads, bytes / reads);
  }
}
