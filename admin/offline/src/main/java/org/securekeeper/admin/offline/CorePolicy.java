package org.securekeeper.admin.offline;

import java.util.HexFormat;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;

/**
 * A policy as the enclave applies it: the answers come from the trusted core's own code. A path
 * that is not legal gives an {@link IllegalArgumentException}.
 */
public final class CorePolicy implements AutoCloseable {
  /** Each level includes those before it. */
  public enum Access {
    NONE,
    /** The node lies on the way to a grant: the client may know that it exists. */
    SEE,
    READ,
    WRITE
  }

  private final CoreLibrary core;

  public CorePolicy(Policy policy) {
    core = new CoreLibrary(null, policy);
  }

  public Access access(Policy.Principal client, String path) {
    FieldWriter request =
        new FieldWriter()
            .bytes(HexFormat.of().parseHex(client.ca()))
            .string(client.subject())
            .string(path);
    return Access.values()[core.call(CoreLibrary.ACCESS, request, FieldReader::i32)];
  }

  /** How many bytes are added to {@code length} bytes of data at {@code path}. */
  public int padding(String path, int length) {
    return core.call(
        CoreLibrary.PADDING, new FieldWriter().string(path).i32(length), FieldReader::i32);
  }

  @Override
  public void close() {
    core.close();
  }
}
