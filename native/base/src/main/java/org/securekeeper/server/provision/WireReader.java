package org.securekeeper.server.provision;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.List;
import org.securekeeper.base.FieldReader;

/** Kept for released programs. SecureKeeper itself uses {@link FieldReader}. */
@Deprecated
public final class WireReader {
  private final FieldReader in;

  public WireReader(ByteBuffer message) {
    in = new FieldReader(message);
  }

  public int i32() throws ProtocolException {
    return in.i32();
  }

  public long i64() throws ProtocolException {
    return in.i64();
  }

  public byte[] bytes() throws ProtocolException {
    return in.bytes();
  }

  public String text(int limit) throws ProtocolException {
    return in.text(limit);
  }

  public List<Integer> integers() throws ProtocolException {
    return in.integers();
  }

  public void end() throws ProtocolException {
    in.end();
  }
}
