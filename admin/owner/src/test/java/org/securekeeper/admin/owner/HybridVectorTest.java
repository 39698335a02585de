package org.securekeeper.admin.owner;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Properties;
import org.bouncycastle.crypto.AsymmetricCipherKeyPair;
import org.bouncycastle.crypto.hpke.HPKE;
import org.bouncycastle.crypto.hpke.HPKEContext;
import org.junit.jupiter.api.Test;

/** The enclave's library is held to the same vector, and opens what BouncyCastle seals. */
class HybridVectorTest {
  private final Properties vectors = new Properties();

  @Test
  void bouncyCastleOpensThePublishedVector() throws Exception {
    try (Reader in =
        Files.newBufferedReader(Path.of("../../tests/src/test/resources/hpke-pq.properties"))) {
      vectors.load(in);
    }
    HPKE hpke =
        new HPKE(
            HPKE.mode_base,
            HPKE.kem_MLKEM768_X25519,
            HPKE.kdf_HKDF_SHA256,
            HPKE.aead_CHACHA20_POLY1305);
    AsymmetricCipherKeyPair keys = hpke.deriveKeyPair(vector("ikmR"));
    assertThat(hpke.serializePublicKey(keys.getPublic())).isEqualTo(vector("pkRm"));
    HPKEContext receiver = hpke.setupBaseR(vector("enc"), keys, vector("info"));
    assertThat(receiver.open(vector("aad"), vector("ct"))).isEqualTo(vector("pt"));
  }

  private byte[] vector(String name) {
    return HexFormat.of().parseHex(vectors.getProperty("hybrid." + name));
  }
}
