package org.securekeeper.owner;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.Outcome;

/** Someone else's CA. For a name N, it leaves N.key, N.csr and N.pem in its folder. */
final class Openssl {
  private static final String P384 = "ec -pkeyopt ec_paramgen_curve:P-384";
  static final String P256 = "ec -pkeyopt ec_paramgen_curve:P-256";
  static final String CA = "basicConstraints=critical,CA:TRUE";

  private final Path dir;

  Openssl(Path dir) {
    this.dir = dir;
  }

  Path request(String name, String key) throws IOException, InterruptedException {
    run(
        "req -new -nodes -newkey %2$s -keyout %1$s.key -subj /O=Example/CN=%1$s -out %1$s.csr",
        name, key);
    return dir.resolve(name + ".csr");
  }

  Path root(String name, String key) throws IOException, InterruptedException {
    request(name, key);
    return sign(name, "-signkey " + name + ".key", CA);
  }

  Path intermediate(String name, String issuer) throws IOException, InterruptedException {
    return issue(name, issuer, CA);
  }

  Path leaf(String name, String issuer) throws IOException, InterruptedException {
    return issue(name, issuer, "extendedKeyUsage=clientAuth");
  }

  /** The issuer's revocation list, with these names on it. */
  Path revocationList(String issuer, String... names) throws IOException, InterruptedException {
    Files.writeString(dir.resolve("index"), "");
    Files.writeString(
        dir.resolve("ca.cnf"), "[ca]\ndefault_ca=it\n[it]\ndatabase=index\ndefault_md=sha256\n");
    String ca = "ca -config ca.cnf -cert %1$s.pem -keyfile %1$s.key %2$s";
    for (String name : names) {
      run(ca, issuer, "-crl_reason keyCompromise -revoke " + name + ".pem");
    }
    run(ca, issuer, "-gencrl -crldays 1 -out list.crl");
    return dir.resolve("list.crl");
  }

  /** OpenSSL's verdict on a chain in PEM, with every revocation list that it needs. */
  boolean verifies(String chain, String root, String lists)
      throws IOException, InterruptedException {
    Files.writeString(dir.resolve("chain"), chain);
    Files.writeString(dir.resolve("lists"), lists);
    String verify =
        "openssl verify -crl_check_all -CRLfile lists -CAfile %s.pem -untrusted chain chain";
    Outcome outcome =
        Child.run(new ProcessBuilder(verify.formatted(root).split(" ")).directory(dir.toFile()));
    assertThat(outcome.out() + outcome.err()).containsAnyOf("chain: OK", "certificate revoked");
    return outcome.out().contains("chain: OK");
  }

  private Path issue(String name, String issuer, String extension)
      throws IOException, InterruptedException {
    return issue(name, P384, issuer, "-sha256", extension);
  }

  /** With a key of this kind, and these options for the signature. */
  Path issue(String name, String key, String issuer, String signing, String extensions)
      throws IOException, InterruptedException {
    request(name, key);
    String signer = "-CA %1$s.pem -CAkey %1$s.key -CAcreateserial %2$s".formatted(issuer, signing);
    return sign(name, signer, extensions);
  }

  private Path sign(String name, String signer, String extension)
      throws IOException, InterruptedException {
    Files.writeString(dir.resolve("extensions"), extension);
    run("x509 -req -days 2 -extfile extensions -in %1$s.csr -out %1$s.pem %2$s", name, signer);
    return dir.resolve(name + ".pem");
  }

  private void run(String template, String name, String options)
      throws IOException, InterruptedException {
    List<String> words = new ArrayList<>(List.of("openssl"));
    words.addAll(List.of(template.formatted(name, options).split(" ")));
    Child.run(new ProcessBuilder(words).directory(dir.toFile())).succeeded();
  }
}
