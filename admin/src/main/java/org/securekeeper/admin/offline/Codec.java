package org.securekeeper.admin.offline;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.zookeeper.data.Id;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.offline.CoreLibrary.Message;
import org.securekeeper.admin.policy.Policy;

/** The stored format under one keyset, by the trusted core's own code. For the owner's machine. */
public final class Codec implements AutoCloseable {
  /** In the order of the native library's numbers. */
  enum Verdict {
    GENUINE,
    BAD_NAME,
    BAD_VALUE,
    UNKNOWN_EPOCH
  }

  /** The path is empty if the name is bad, and the data null unless all is genuine. */
  @SuppressWarnings("ArrayRecordComponent") // A value on its way through; never compared.
  record Opened(Verdict verdict, String path, byte @Nullable [] data) {
    @Override
    public String toString() {
      return verdict.toString();
    }
  }

  private final CoreLibrary core;

  private Codec(CoreLibrary core) {
    this.core = core;
  }

  /**
   * Opens a codec, which the caller closes.
   *
   * @param keyset as a bundle carries it
   * @param policy decides the padding of what is written
   */
  public static Codec of(byte[] keyset, Policy policy) {
    return new Codec(new CoreLibrary(keyset, policy));
  }

  /**
   * The path as the host sees it.
   *
   * @throws IllegalArgumentException if the path is not legal
   */
  public String storedPath(String path) {
    return store(path, null, 0).path();
  }

  /** The path that a client sees, or null if these keys did not make it. */
  public @Nullable String plainPath(String stored) {
    Opened opened = open(stored, null, 0);
    return opened.verdict() == Verdict.BAD_NAME ? null : opened.path();
  }

  /** What an ACL stores in place of an id. Only {@code digest} and {@code x509} ids change. */
  public Id storedId(Id id) {
    return new Id(id.getScheme(), core.call(CoreLibrary.STORE_ID, message(id)).nextString());
  }

  /** The id behind a stored one, or null if these keys did not make it. */
  @Nullable Id plainId(Id stored) {
    if (stored.getScheme() == null || stored.getId() == null) {
      return null;
    }
    byte[] id = core.call(CoreLibrary.OPEN_ID, message(stored)).nextBytes();
    return id == null ? null : new Id(stored.getScheme(), new String(id, UTF_8));
  }

  /** Binds the value to its path and to {@code version}. */
  Form.Stored store(String path, byte @Nullable [] data, int version) {
    Message answer =
        core.call(CoreLibrary.STORE_NODE, new Message().string(path).bytes(data).i32(version));
    return new Form.Stored(answer.nextString(), answer.nextBytes());
  }

  Opened open(String storedPath, byte @Nullable [] stored, int version) {
    Message request = new Message().string(storedPath).bytes(stored).i32(version);
    Message answer = core.call(CoreLibrary.OPEN_NODE, request);
    Verdict verdict = Verdict.values()[answer.nextInt()];
    return verdict == Verdict.BAD_NAME
        ? new Opened(verdict, "", null)
        : new Opened(verdict, answer.nextString(), answer.nextBytes());
  }

  @Override
  public void close() {
    core.close();
  }

  private static Message message(Id id) {
    return new Message().string(id.getScheme()).string(id.getId());
  }
}
