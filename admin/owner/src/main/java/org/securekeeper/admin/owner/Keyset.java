package org.securekeeper.admin.owner;

import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.securekeeper.base.FieldWriter;

/** The storage secrets: one for names, and one for each key epoch. Immutable. */
public final class Keyset {
  private final String clusterId;
  private final Secret nameSecret;
  private final int writeEpoch;
  private final TreeMap<Integer, Secret> epochs;

  Keyset(String clusterId, Secret nameSecret, int writeEpoch, Map<Integer, Secret> epochs) {
    this.clusterId = clusterId;
    this.nameSecret = nameSecret;
    this.writeEpoch = writeEpoch;
    this.epochs = new TreeMap<>(epochs);
  }

  static Keyset generate(String clusterId, int epoch) {
    return new Keyset(clusterId, Secret.generate(), epoch, Map.of(epoch, Secret.generate()));
  }

  /** New secrets for the same cluster, to pass to {@link OwnerState#retireKeys}. */
  public Keyset successor() {
    return generate(clusterId, newestEpoch() + 1);
  }

  /** The keyset as a bundle carries it. These bytes are the keys to all data. */
  public byte[] encode() {
    return new FieldWriter()
        .bytes(HexFormat.of().parseHex(clusterId))
        .bytes(nameSecret.reveal())
        .i32(writeEpoch)
        .list(epochs.entrySet(), (out, e) -> out.i32(e.getKey()).bytes(e.getValue().reveal()))
        .toBytes();
  }

  public int writeEpoch() {
    return writeEpoch;
  }

  /** In ascending order. */
  public List<Integer> epochs() {
    return List.copyOf(epochs.keySet());
  }

  public String clusterId() {
    return clusterId;
  }

  Secret nameSecret() {
    return nameSecret;
  }

  Map<Integer, Secret> secrets() {
    return Map.copyOf(epochs);
  }

  int newestEpoch() {
    return epochs.lastKey();
  }

  /** Whether a rotation has passed its first stage only. */
  boolean rotating() {
    return writeEpoch < newestEpoch();
  }

  Keyset reading(int epoch) {
    Map<Integer, Secret> more = new TreeMap<>(epochs);
    more.putIfAbsent(epoch, Secret.generate());
    return new Keyset(clusterId, nameSecret, writeEpoch, more);
  }

  /** Never goes back: another command may have finished a later rotation meanwhile. */
  Keyset writing(int epoch) {
    return epoch > writeEpoch && epochs.containsKey(epoch)
        ? new Keyset(clusterId, nameSecret, epoch, epochs)
        : this;
  }
}
