package org.securekeeper.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslProvider;
import java.security.KeyPair;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.securekeeper.evidence.TestCa;

class CertificateEndTest {
  private final List<Instant> left = new ArrayList<>();
  private Instant now = Instant.EPOCH;
  private final CertificateEnd guard = new CertificateEnd(() -> now, left::add);
  private final EmbeddedChannel channel = new EmbeddedChannel(guard);

  @Test
  void leavesAWeeksCertificateInItsLastTenMinutes() {
    Duration week = Duration.ofDays(7);
    assertLeavesBetween(week.minusMinutes(10), week.minusMinutes(7), week);
  }

  @Test
  void leavesAShortOneInItsLastThird() {
    assertLeavesBetween(Duration.ofSeconds(8), Duration.ofSeconds(9), Duration.ofSeconds(12));
  }

  @Test
  void sendsNothingAfterTheMachineSleptPastTheEnd() {
    endIn(Duration.ofDays(7));
    assertThat(channel.writeOutbound("in time")).isTrue();
    now = now.plus(Duration.ofDays(8));
    assertThatIOException().isThrownBy(() -> channel.writeOutbound("too late"));
    assertThat(channel.outboundMessages()).containsExactly("in time");
    assertThat(channel.isOpen()).isFalse();
  }

  @Test
  void believesNothingAfterTheMachineSleptPastTheEnd() {
    endIn(Duration.ofDays(7));
    channel.writeInbound("in time");
    now = now.plus(Duration.ofDays(8));
    channel.writeInbound("too late");
    assertThat(channel.inboundMessages()).containsExactly("in time");
    assertThat(channel.isOpen()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void learnsTheEndWhetherItIsAddedBeforeTheHandshakeOrAfter(boolean before) throws Exception {
    TestCa ca = TestCa.root("Test CA");
    KeyPair keys = TestCa.ecKeys("secp256r1");
    X509Certificate leaf = ca.issue("replica", keys.getPublic(), TestCa.TOMORROW);
    SslHandler tls =
        SslContextBuilder.forClient()
            .sslProvider(SslProvider.JDK)
            .trustManager(ca.certificate())
            .build()
            .newHandler(channel.alloc());
    EmbeddedChannel client = new EmbeddedChannel(tls);
    EmbeddedChannel replica =
        new EmbeddedChannel(
            SslContextBuilder.forServer(keys.getPrivate(), leaf)
                .sslProvider(SslProvider.JDK)
                .build()
                .newHandler(channel.alloc()));
    CertificateEnd added = new CertificateEnd(() -> now, left::add);

    if (before) {
      client.pipeline().addLast(added);
    }
    while (!client.outboundMessages().isEmpty() || !replica.outboundMessages().isEmpty()) {
      carry(client, replica);
      carry(replica, client);
    }
    assertThat(tls.handshakeFuture().isSuccess()).isTrue();
    if (!before) {
      client.pipeline().addLast(added);
    }
    now = TestCa.TOMORROW.plusSeconds(1);

    assertThatIOException().isThrownBy(() -> client.writeOutbound(Unpooled.EMPTY_BUFFER));
    assertThat(left).containsExactly(leaf.getNotAfter().toInstant());
  }

  private static void carry(EmbeddedChannel from, EmbeddedChannel to) {
    for (Object bytes; (bytes = from.readOutbound()) != null; ) {
      to.writeInbound(bytes);
    }
  }

  private void assertLeavesBetween(Duration earliest, Duration latest, Duration lifetime) {
    endIn(lifetime);
    pass(earliest.minusMillis(1));
    assertThat(channel.isOpen()).isTrue();
    pass(latest.minus(earliest).plusMillis(2));
    assertThat(channel.isOpen()).isFalse();
    assertThat(left).containsExactly(Instant.EPOCH.plus(lifetime));
  }

  private void endIn(Duration lifetime) {
    channel.freezeTime();
    guard.endAt(channel.pipeline().context(guard), now.plus(lifetime).toEpochMilli());
  }

  private void pass(Duration time) {
    now = now.plus(time);
    channel.advanceTimeBy(time.toMillis(), MILLISECONDS);
    channel.runScheduledPendingTasks();
  }
}
