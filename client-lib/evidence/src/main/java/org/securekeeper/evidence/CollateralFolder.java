package org.securekeeper.evidence;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.securekeeper.base.PrivateFiles;

/** Collateral in files, for an owner whose machine reaches no caching service. */
final class CollateralFolder extends CollateralSource {
  private static final String ROOT_CRL = "root.crl";
  private static final String SIGNERS = "tcb-signing.pem";
  private static final String QE_IDENTITY = "qe-identity.json";

  private final Path folder;

  CollateralFolder(Path folder) {
    this.folder = folder;
  }

  @Override
  Supply supply(Query query) throws IOException {
    try {
      if (!Files.isDirectory(folder)) {
        throw new IOException(folder + " is not a folder of collateral");
      }
      Path rootCrl = find(ROOT_CRL);
      Path pckCrl = pckCrl(query.ca());
      Path signers = find(SIGNERS);
      Collateral collateral =
          new Collateral(
              Collateral.crl(TextFile.bytes(rootCrl), rootCrl),
              Collateral.crl(TextFile.bytes(pckCrl), pckCrl),
              Collateral.certificates(TextFile.read(signers), signers),
              json(tcbInfo(query.fmspc())),
              json(find(QE_IDENTITY)));
      return new Supply(CompletableFuture.completedFuture(collateral), null);
    } catch (IOException e) {
      throw new IOException(
          "%s. To fill the folder, run 'securekeeper collateral fetch --from %s --fmspc %s --tcb-list %s %s'"
              .formatted(
                  e.getMessage(), CollateralApi.INTEL, query.fmspc(), query.list().label(), folder),
          e);
    }
  }

  /** The FMSPCs that have TCB info here. */
  List<String> families() throws IOException {
    return files().stream()
        .map(file -> file.getFileName().toString().toLowerCase(Locale.ROOT))
        .filter(name -> name.matches("tcb-[0-9a-f]{12}\\.json"))
        .map(name -> name.substring(4, 16))
        .toList();
  }

  /** Zero if the family's files are missing or damaged, since anything is better than those. */
  long evaluation(String fmspc) {
    try {
      return Collateral.describe(json(tcbInfo(fmspc)), json(find(QE_IDENTITY)), this)
          .number("evaluation");
    } catch (IOException e) {
      return 0;
    }
  }

  void write(Query query, Collateral collateral) throws IOException {
    Files.createDirectories(folder);
    replace(find(ROOT_CRL), collateral.rootCrl());
    replace(pckCrl(query.ca()), collateral.pckCrl());
    replace(find(SIGNERS), collateral.signers());
    replace(find(QE_IDENTITY), collateral.qeIdentity());
    replace(tcbInfo(query.fmspc()), collateral.tcbInfo());
  }

  /** A running service or client must never read half a file, and may be another user. */
  private static void replace(Path file, byte[] content) throws IOException {
    PrivateFiles.replace(
        file,
        (draft, channel) -> {
          Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("rw-r--r--"));
          Files.write(draft, content);
        });
  }

  private static byte[] json(Path file) throws IOException {
    return Collateral.json(TextFile.bytes(file));
  }

  private Path pckCrl(String ca) throws IOException {
    return find("pck-" + ca + ".crl");
  }

  private Path tcbInfo(String fmspc) throws IOException {
    return find("tcb-" + fmspc + ".json");
  }

  /** Intel's tools print an FMSPC in either letter case. */
  private Path find(String name) throws IOException {
    return files().stream()
        .filter(file -> file.getFileName().toString().equalsIgnoreCase(name))
        .findFirst()
        .orElse(folder.resolve(name));
  }

  private List<Path> files() throws IOException {
    try (Stream<Path> files = Files.exists(folder) ? Files.list(folder) : Stream.empty()) {
      return files.toList();
    }
  }

  @Override
  public String toString() {
    return "the folder " + folder;
  }
}
