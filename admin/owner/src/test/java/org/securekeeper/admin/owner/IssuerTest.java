package org.securekeeper.admin.owner;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.pkcs.jcajce.JcaPKCS10CertificationRequestBuilder;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.evidence.Pem;

class IssuerTest {
  private static final Duration DAY = Duration.ofDays(1);

  @TempDir Path dir;
  private OwnerFolder folder;
  private Path out;

  @BeforeEach
  void init() throws IOException {
    folder = new TestOwner(dir).folder;
    out = dir.resolve("client");
  }

  @Test
  void writesAKeyAndACertificateThatTheOwnerCanRevoke() throws Exception {
    new Issuer(folder, DAY, false).issue("#app, ü", out, "secret");
    X509Certificate certificate = certificate();
    certificate.verify(folder.read().clients().ca().getPublicKey());
    assertThat(certificate.getSubjectX500Principal()).isEqualTo(Authority.subject("#app, ü"));
    assertThat(certificate.getNotAfter().toInstant())
        .isBetween(Instant.now().plus(DAY).minusSeconds(600), Instant.now().plus(DAY));
    assertThat(folder.read().clients().isIssuedAndNotRevoked(certificate)).isTrue();
    KeyStore store =
        KeyStore.getInstance(out.resolve("client.p12").toFile(), "secret".toCharArray());
    assertThat(store.getCertificate("client")).isEqualTo(certificate);
  }

  @Test
  void replacesFilesOnlyIfAsked() throws IOException {
    new Issuer(folder, DAY, false).issue("app", out, "");
    X509Certificate first = certificate();
    assertThatThrownBy(() -> new Issuer(folder, DAY, false).issue("app", out, ""))
        .hasMessageContaining("--replace");
    assertThat(certificate()).isEqualTo(first);
    new Issuer(folder, DAY, true).issue("app", out, "");
    assertThat(certificate()).isNotEqualTo(first);
    assertThat(folder.read().clients().certificates()).hasSize(2);
  }

  @Test
  void certifiesARequestsKeyUnderTheGivenNameOnly() throws Exception {
    KeyPair keys = Authority.newKeyPair();
    new Issuer(folder, DAY, false)
        .certify("app", out, request(keys.getPublic(), keys.getPrivate()));
    assertThat(certificate().getPublicKey()).isEqualTo(keys.getPublic());
    assertThat(certificate().getSubjectX500Principal().getName()).isEqualTo("CN=app");
    assertThat(out.resolve("key.pem")).doesNotExist();
  }

  @Test
  void aRefusalIssuesNothing() throws Exception {
    Issuer issuer = new Issuer(folder, DAY, false);
    Path foreign = request(Authority.newKeyPair().getPublic(), Authority.newKeyPair().getPrivate());
    assertThatThrownBy(() -> issuer.certify("app", out, foreign))
        .hasMessageContaining("not signed by its own key");
    assertThatThrownBy(() -> issuer.issue(" app", out, ""))
        .hasMessageContaining("1 to 64 characters");
    assertThatThrownBy(() -> issuer.issue("app", out, "ü")).hasMessageContaining("plain ASCII");
    assertThatThrownBy(() -> new Issuer(folder, DAY.negated(), false))
        .hasMessageContaining("from 1s");
    assertThat(folder.read().clients().certificates()).isEmpty();
    assertThat(out).doesNotExist();
  }

  private Path request(PublicKey key, PrivateKey signer) throws Exception {
    var request =
        new JcaPKCS10CertificationRequestBuilder(new X500Principal("CN=admin"), key)
            .build(new JcaContentSignerBuilder("SHA256withECDSA").build(signer));
    return Files.writeString(dir.resolve("request.pem"), Pem.encode(request));
  }

  private X509Certificate certificate() throws IOException {
    return Pem.certificates(out.resolve("cert.pem")).get(0);
  }
}
