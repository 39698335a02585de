package org.securekeeper.admin.owner;

import static org.assertj.core.api.Assertions.assertThat;

import java.security.KeyPair;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class OutsideCasTest {
  @Test
  void aCaThatHasEndedTakesThoseBelowItAlong() {
    Instant end = Instant.now().plusSeconds(100);
    Authority top = Authority.create("top");
    KeyPair keys = Authority.newKeyPair();
    X509Certificate middle = top.issueClient("middle", keys.getPublic(), end);
    X509Certificate bottom =
        new Authority(new Secret(keys.getPrivate().getEncoded()), Certificates.toBase64(middle))
            .issueClient("bottom", Authority.newKeyPair().getPublic(), end.plusSeconds(100));
    OutsideCas outside = new OutsideCas(Map.of());
    outside.trust("corp", List.of(bottom, middle, top.certificate()));

    assertThat(outside.inForce("corp", end.minusSeconds(2))).hasSize(3);
    assertThat(outside.inForce("corp", end.plusSeconds(2))).containsExactly(top.certificate());
  }
}
