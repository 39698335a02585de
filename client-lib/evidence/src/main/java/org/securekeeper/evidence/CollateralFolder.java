package org.securekeeper.evidence;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Collateral in files, for an owner whose machine reaches no caching service. */
final class CollateralFolder extends CollateralSource {
  private final Path folder;

  CollateralFolder(Path folder) {
    this.folder = folder;
  }

  @Override
  Collateral fetch(String fmspc, String ca) throws IOException {
    if (!Files.isDirectory(folder)) {
      throw new IOException(folder + " is not a folder of collateral");
    }
    Path rootCrl = find("root.crl");
    Path pckCrl = find("pck-" + ca + ".crl");
    Path signers = find("tcb-signing.pem");
    return new Collateral(
        Collateral.crl(TextFile.bytes(rootCrl), rootCrl),
        Collateral.crl(TextFile.bytes(pckCrl), pckCrl),
        Collateral.certificates(TextFile.read(signers), signers),
        Collateral.json(TextFile.bytes(find("tcb-" + fmspc + ".json"))),
        Collateral.json(TextFile.bytes(find("qe-identity.json"))));
  }

  /** Intel's tools print an FMSPC in either letter case. */
  private Path find(String name) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files
          .filter(file -> file.getFileName().toString().equalsIgnoreCase(name))
          .findFirst()
          .orElse(folder.resolve(name));
    }
  }
}
