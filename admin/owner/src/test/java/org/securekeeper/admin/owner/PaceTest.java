package org.securekeeper.admin.owner;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class PaceTest {
  @Test
  void aPeerThatFallsBehindIsCutOffWithTheReason() throws IOException {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    try (ServerSocket silent = new ServerSocket(0, 1, loopback);
        Socket socket = new Socket(loopback, silent.getLocalPort())) {
      socket.setSoTimeout(30_000);
      InputStream raw = socket.getInputStream();
      InputStream in = Pace.of(socket, Duration.ofMillis(20)).counting(raw);

      assertThatThrownBy(in::read).hasMessageContaining("less than 256 kB a second");
    }
  }
}
