package org.securekeeper.admin.owner;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PublicKey;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.RuntimeOperatorException;
import org.bouncycastle.operator.jcajce.JcaContentVerifierProviderBuilder;
import org.bouncycastle.pkcs.PKCS10CertificationRequest;
import org.bouncycastle.pkcs.PKCSException;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.CommandException;
import org.securekeeper.evidence.Pem;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(name = "issue", description = "Write a client's certificate, key and configuration.")
final class ClientIssueCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private OwnerOptions owner;

  @Option(
      names = "--name",
      required = true,
      paramLabel = "NAME",
      description = "The subject is CN=NAME.")
  private String name;

  @Option(
      names = "--out",
      required = true,
      paramLabel = "DIR",
      description = "Made if it is missing.")
  private Path out;

  @Option(
      names = "--csr",
      paramLabel = "FILE",
      description = "Certify this request's key, and make none. Its subject is ignored.")
  private @Nullable Path csr;

  @Option(
      names = "--lifetime",
      paramLabel = "TIME",
      converter = Durations.class,
      description = "Default: 365d.")
  private Duration lifetime = ClientFolder.LIFETIME;

  @Option(
      names = "--store-password-file",
      paramLabel = "FILE",
      description = "Its first line is the password of client.p12. Default: an empty one.")
  private @Nullable Path passwordFile;

  @Option(names = "--replace", description = "Replace the files that DIR has, to renew a client.")
  private boolean replace;

  @Override
  public Integer call() throws IOException {
    if (lifetime.isZero() || lifetime.toDays() > 36_500) {
      throw new ParameterException(spec.commandLine(), "--lifetime must be from 1s to 36500d.");
    }
    if (csr != null && passwordFile != null) {
      throw new ParameterException(spec.commandLine(), "With --csr there is no key, so no store.");
    }
    requireRoom();
    String password = passwordFile == null ? "" : Passphrase.firstLine(passwordFile);
    if (!password.matches("[ -~]*")) {
      throw new CommandException("Java reads only PKCS#12 stores with a password in plain ASCII.");
    }
    PublicKey requested = csr == null ? null : requestedKey(csr);
    OwnerFolder folder = owner.open();
    if (requested == null) {
      ClientFolder.issue(folder, name, out, lifetime);
      ClientFolder.writeStore(out, password.toCharArray());
    } else {
      ClientFolder.certify(folder, name, requested, out, lifetime);
    }
    PrintWriter print = spec.commandLine().getOut();
    print.printf(
        "Issued %s for %s, in %s.%n",
        Authority.subject(name).getName(), Durations.describe(lifetime), out);
    if (requested != null) {
      print.println(
          "For zk-client.cfg, put the PKCS#8 private key and then cert.pem into key.pem.");
    }
    return 0;
  }

  private void requireRoom() {
    if (Files.exists(out) && !Files.isDirectory(out)) {
      throw new CommandException(out + " is a file. Give --out a folder.");
    }
    List<String> written = csr == null ? ClientFolder.ALL_FILES : ClientFolder.PUBLIC_FILES;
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
