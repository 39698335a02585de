package org.securekeeper.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.netty.channel.embedded.EmbeddedChannel;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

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
