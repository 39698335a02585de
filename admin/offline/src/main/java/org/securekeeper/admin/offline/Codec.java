package org.securekeeper.admin.offline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.securekeeper.admin.offline.CoreLibrary.nullable;

import java.net.ProtocolException;
import java.util.HexFormat;
import java.util.Optional;
import org.apache.zookeeper.data.Id;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;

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
    return new Id(
        id.getScheme(), core.call(CoreLibrary.STORE_ID, message(id), FieldReader::string));
  }

  /** The id behind a stored one, or null if these keys did not make it. */
  @Nullable Id plainId(Id stored) {
    if (stored.getScheme() == null || stored.getId() == null) {
      return null;
    }
    return core.call(CoreLibrary.OPEN_ID, message(stored), in -> Optional.ofNullable(nullable(in)))
        .map(id -> new Id(stored.getScheme(), new String(id, UTF_8)))
        .orElse(null);
  }

  /** Binds the value to its path and to {@code version}. */
  Form.Stored store(String path, byte @Nullable [] data, int version) {
    return core.call(
        CoreLibrary.STORE_NODE,
        message(path, data, version),
        in -> new Form.Stored(in.string(), nullable(in)));
  }

  Opened open(String storedPath, byte @Nullable [] stored, int version) {
    return core.call(CoreLibrary.OPEN_NODE, message(storedPath, stored, version), Codec::opened);
  }

  /** The id that a client's values carry. */
  int writer(Policy.Principal client) {
    FieldWriter message =
        new FieldWriter().bytes(HexFormat.of().parseHex(client.ca())).string(client.subject());
    return core.call(CoreLibrary.WRITER_OF_CLIENT, message, FieldReader::i32);
  }

  /** The id in a stored value, or 0 if it has none. */
  int writer(String path, byte @Nullable [] stored, int version) {
    return core.call(CoreLibrary.WRITER_OF_NODE, message(path, stored, version), FieldReader::i32);
  }

  @Override
  public void close() {
    core.close();
  }

  private static Opened opened(FieldReader in) throws ProtocolException {
    Verdict verdict = Verdict.values()[in.i32()];
    return verdict == Verdict.BAD_NAME
        ? new Opened(verdict, "", null)
        : new Opened(verdict, in.string(), nullable(in));
  }

  private static FieldWriter message(String path, byte @Nullable [] data, int version) {
    return nullable(new FieldWriter().string(path), data).i32(version);
  }

  private static FieldWriter message(Id id) {
    return new FieldWriter().string(id.getScheme()).string(id.getId());
  }
}
