package org.securekeeper.standin;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.io.IOException;
import java.io.InputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.Arrays;
import org.bouncycastle.crypto.engines.AESEngine;
import org.bouncycastle.crypto.macs.CMac;
import org.bouncycastle.crypto.params.KeyParameter;
import org.securekeeper.evidence.TestPlatform;
import org.slf4j.LoggerFactory;

/**
 * The far side of {@code quote_library.c}: it quotes, under a test CA, each report that was made
 * for it. It needs no other stand-in but the devices of an {@link SgxMachine}.
 */
public final class QuotingEnclave implements AutoCloseable {
  private static final int TARGET_INFO_BYTES = 512;
  private static final int REPORT_BYTES = 432;
  private static final int BODY_BYTES = 384;
  private static final int MAC_BYTES = 16;
  private static final int INVALID_REPORT = 0xe015;

  private final TestPlatform platform;
  private final byte[] identity = new byte[32];
  // Not under target, since a socket's path holds about a hundred bytes.
  private final Path socket = Files.createTempDirectory("quoter-").resolve("socket");
  private final ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
  private volatile int failure;

  public QuotingEnclave(TestPlatform platform) throws IOException {
    this.platform = platform;
    new SecureRandom().nextBytes(identity);
    server.bind(UnixDomainSocketAddress.of(socket));
    Thread thread = new Thread(this::serve, "quoting-enclave");
    thread.setDaemon(true);
    thread.start();
  }

  /** Makes this the quote library of the process, and of those that it starts. */
  public void install(ProcessBuilder process) throws Exception {
    Path library =
        StandIns.compile("libsgx_dcap_ql.so.1", StandIns.SOURCES.resolve("ci/quote_library.c"));
    StandIns.prepend(process, "LD_LIBRARY_PATH", library.getParent());
    process.environment().put("STAND_IN_QUOTER", socket.toString());
  }

  /** Every call returns this {@code quote3_error_t} from now on. With 0, calls work again. */
  public void failWith(int code) {
    failure = code;
  }

  @Override
  public void close() throws IOException {
    server.close();
    Files.delete(socket);
    Files.delete(socket.getParent());
  }

  private void serve() {
    while (true) {
      try (SocketChannel library = server.accept()) {
        library.write(answer(Channels.newInputStream(library)).flip());
      } catch (ClosedChannelException e) {
        return;
      } catch (Exception e) {
        LoggerFactory.getLogger(QuotingEnclave.class).warn("A request got no answer", e);
      }
    }
  }

  private ByteBuffer answer(InputStream request) throws Exception {
    int kind = request.read();
    byte[] report = request.readNBytes(kind == 'Q' ? REPORT_BYTES : 0);
    ByteBuffer answer = ByteBuffer.allocate(1 << 14).order(LITTLE_ENDIAN);
    int code = failure;
    if (code != 0) {
      return answer.putInt(code);
    }
    return switch (kind) {
      case 'T' -> answer.putInt(0).put(Arrays.copyOf(identity, TARGET_INFO_BYTES));
      case 'S' -> answer.putInt(0).putInt(platform.quote(new byte[BODY_BYTES]).length);
      case 'Q' ->
          isForUs(report)
              ? answer.putInt(0).put(platform.quote(Arrays.copyOf(report, BODY_BYTES)))
              : answer.putInt(INVALID_REPORT);
      default -> throw new IOException("The request is of the unknown kind " + kind);
    };
  }

  /** A stand-in for EREPORT takes the start of the target info as the target's report key. */
  private boolean isForUs(byte[] report) {
    CMac cmac = new CMac(AESEngine.newInstance());
    cmac.init(new KeyParameter(identity, 0, MAC_BYTES));
    cmac.update(report, 0, BODY_BYTES);
    byte[] mac = new byte[MAC_BYTES];
    cmac.doFinal(mac, 0);
    return Arrays.equals(mac, Arrays.copyOfRange(report, REPORT_BYTES - MAC_BYTES, REPORT_BYTES));
  }
}
