package org.securekeeper.admin.owner;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.security.PublicKey;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.RuntimeOperatorException;
import org.bouncycastle.operator.jcajce.JcaContentVerifierProviderBuilder;
import org.bouncycastle.pkcs.PKCS10CertificationRequest;
import org.bouncycastle.pkcs.PKCSException;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.base.SafeText;
import org.securekeeper.evidence.Pem;

/**
 * Issues certificates from the owner's client CA, each into a folder with all that a client needs.
 */
public final class Issuer {
  private final OwnerFolder folder;
  private final Duration lifetime;
  private final boolean replace;
  private @Nullable List<Policy.Grant> grants;

  /**
   * @param lifetime from a second to 36,500 days
   * @param replace whether a client's files may be replaced, as when it is renewed
   */
  public Issuer(OwnerFolder folder, Duration lifetime, boolean replace) {
    this.folder = folder;
    this.lifetime = lifetime(lifetime);
    this.replace = replace;
  }

  static Duration lifetime(Duration wanted) {
    if (wanted.toSeconds() <= 0 || wanted.toDays() > 36_500) {
      throw new CommandException("A client certificate's lifetime must be from 1s to 36500d.");
    }
    return wanted;
  }

  /**
   * Gives each client these rights, beside those that the policy has for it. A client that would
   * have none is refused.
   */
  public Issuer granting(List<String> read, List<String> write) {
    Issuer copy = new Issuer(folder, lifetime, replace);
    copy.grants =
        Stream.concat(
                read.stream().map(path -> grant(path, false)),
                write.stream().map(path -> grant(path, true)))
            .toList();
    return copy;
  }

  private static Policy.Grant grant(String path, boolean write) {
    Optional<String> problem = Policy.problem(path);
    if (problem.isPresent() || !path.equals(SafeText.escape(path).strip())) {
      throw new CommandException(
          "Cannot grant that: "
              + problem.orElse("'" + path + "' has a space at its end, or an unseen character")
              + ".");
    }
    return new Policy.Grant(path, write);
  }

  private void grant(OwnerState state, String name) {
    if (grants == null) {
      return;
    }
    Policy.Principal client = state.clients().principal(name);
    if (!grants.isEmpty() && !state.policy().restricted()) {
      throw new CommandException(
          "This cluster has no access policy, so every client has the whole tree. Leave out --read and --write, or run 'securekeeper policy apply' first.");
    } else if (!grants.isEmpty()) {
      state.setPolicy(state.policy().granting(name, client, grants));
    } else if (!state.policy().givesAnyRightTo(client)) {
      throw new CommandException(
          "\"%s\" would have no right. Pass --read or --write with a path, such as --write /apps/%1$s."
              .formatted(name));
    }
  }

  /** Makes a key for {@code CN=name}. The password, which may be empty, is that of client.p12. */
  public void issue(String name, Path out, String password) throws IOException {
    requireRoom(out, ClientFolder.ALL_FILES);
    if (!password.matches("[ -~]*")) {
      throw new CommandException("Java reads only PKCS#12 stores with a password in plain ASCII.");
    }
    KeyPair pair = Authority.newKeyPair();
    X509Certificate certificate = record(name, pair.getPublic(), out);
    ClientFolder.write(out, folder.read(), certificate, pair.getPrivate(), password);
  }

  /** Certifies the key in a PKCS#10 request as {@code CN=name}, whatever subject that asks for. */
  public void certify(String name, Path out, Path request) throws IOException {
    requireRoom(out, ClientFolder.PUBLIC_FILES);
    X509Certificate certificate = record(name, requestedKey(request), out);
    ClientFolder.writePublic(out, folder.read(), certificate);
  }

  /** Issues only if {@code out} has no working certificate with half of its lifetime left. */
  public void keepCurrent(String name, Path out) throws IOException {
    OwnerState state = folder.read();
    try {
      X509Certificate certificate = Pem.certificates(out.resolve(ClientFolder.KEY)).get(0);
      Pem.privateKey(out.resolve(ClientFolder.KEY));
      Instant needed = Instant.now().plus(lifetime.dividedBy(2));
      if (state.clients().isIssuedAndNotRevoked(certificate)
          && certificate.getSubjectX500Principal().equals(Authority.subject(name))
          && certificate.getNotAfter().toInstant().isAfter(needed)) {
        // The folder may have moved, and the configuration holds absolute paths.
        ClientFolder.writePublic(out, state, certificate);
        return;
      }
    } catch (IOException missingOrDamaged) {
      // New files are the repair.
    }
    issue(name, out, "");
  }

  /** The owner's folder comes before the client's files, so that all issued can be revoked. */
  private X509Certificate record(String name, PublicKey key, Path out) throws IOException {
    List<X509Certificate> issued = new ArrayList<>();
    folder.change(
        "client issue " + name,
        state -> {
          issued.add(state.clients().issue(name, key, Instant.now().plus(lifetime)));
          grant(state, name);
          PrivateFiles.createFolder(out);
        });
    if (grants != null && !grants.isEmpty()) {
      Rollout.allowTime(folder);
    }
    return issued.get(0);
  }

  private void requireRoom(Path out, List<String> written) {
    if (Files.exists(out) && !Files.isDirectory(out)) {
      throw new CommandException(out + " is a file. Give --out a folder.");
    }
    for (String file : written) {
      if (!replace && Files.exists(out.resolve(file))) {
        throw new CommandException(
            out + " has a " + file + " already. Choose another --out, or pass --replace.");
      }
    }
  }

  private static PublicKey requestedKey(Path file) throws IOException {
    PKCS10CertificationRequest request = Pem.certificationRequest(file);
    BouncyCastleProvider provider = new BouncyCastleProvider();
    PublicKey key =
        new JcaPEMKeyConverter()
            .setProvider(provider)
            .getPublicKey(request.getSubjectPublicKeyInfo());

    String unsigned = "The request " + file + " is not signed by its own key. Have it made again.";
    try {
      if (request.isSignatureValid(
          new JcaContentVerifierProviderBuilder().setProvider(provider).build(key))) {
        return key;
      }
    } catch (PKCSException | OperatorCreationException | RuntimeOperatorException e) {
      throw new CommandException(unsigned, e);
    }
    throw new CommandException(unsigned);
  }
}
