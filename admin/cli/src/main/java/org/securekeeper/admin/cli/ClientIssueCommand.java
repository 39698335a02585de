package org.securekeeper.admin.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.securekeeper.admin.owner.Authority;
import org.securekeeper.admin.owner.ClientFolder;
import org.securekeeper.admin.owner.Issuer;
import org.securekeeper.admin.owner.Passphrase;
import org.securekeeper.base.TimeSpans;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "issue", description = "Write a client's certificate, key and configuration.")
final class ClientIssueCommand extends OwnerAction {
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
      names = "--read",
      paramLabel = "PATH",
      split = ",",
      description = "A subtree that it may read.")
  private List<String> read = new ArrayList<>();

  @Option(
      names = "--write",
      paramLabel = "PATH",
      split = ",",
      description = "A subtree that it may read and write.")
  private List<String> write = new ArrayList<>();

  @Option(
      names = "--csr",
      paramLabel = "FILE",
      description = "Certify this request's key, and make none. Its subject is ignored.")
  private @Nullable Path csr;

  @Option(names = "--lifetime", paramLabel = "TIME", description = "Default: 365d.")
  private Duration lifetime = ClientFolder.LIFETIME;

  @Option(
      names = "--store-password-file",
      paramLabel = "FILE",
      description = "Its first line is the password of client.p12. Default: an empty one.")
  private @Nullable Path passwordFile;

  @Option(names = "--replace", description = "Replace the files that DIR has, to renew a client.")
  private boolean replace;

  @Override
  void run() throws IOException {
    if (csr != null && passwordFile != null) {
      throw usage("With --csr there is no key, so no store.");
    }
    Issuer issuer = new Issuer(owner.open(), lifetime, replace).granting(read, write);
    if (csr == null) {
      issuer.issue(name, out, passwordFile == null ? "" : Passphrase.firstLine(passwordFile));
    } else {
      issuer.certify(name, out, csr);
    }
    sayf(
        "Issued %s for %s, in %s.",
        Authority.subject(name).getName(), TimeSpans.describe(lifetime), out);
    if (csr != null) {
      say("For zk-client.cfg, put the PKCS#8 private key and then cert.pem into key.pem.");
    }
  }
}
