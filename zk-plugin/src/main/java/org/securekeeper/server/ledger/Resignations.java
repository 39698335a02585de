package org.securekeeper.server.ledger;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.securekeeper.base.FieldReader;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.base.PrivateFiles;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The latest resignations that this replica knows. They prove that a stop lost nothing. */
final class Resignations {
  private static final Logger LOG = LoggerFactory.getLogger(Resignations.class);
  private static final int KEPT = 64;
  private static final int LENGTH = 72;

  /** "SKR1". */
  private static final int MAGIC = 0x534b5231;

  private final Path folder;
  private final Path file;
  private final Map<UUID, byte[]> known = new LinkedHashMap<>();

  Resignations(Path folder) {
    this.folder = folder;
    this.file = folder.resolve("resignations");
  }

  void load() {
    if (Files.notExists(file)) {
      return;
    }
    try {
      FieldReader in = new FieldReader(Files.readAllBytes(file));
      if (in.i32() != MAGIC) {
        throw new ProtocolException("it is of another kind, or of a later release");
      }
      in.list(Resignations::read).forEach(each -> known.put(ledgerOf(each), each));
    } catch (IOException e) {
      LOG.warn("Cannot read {}, so the last stop may look like a crash: {}", file, e.toString());
    }
  }

  void add(byte[] resignation) {
    if (known.putIfAbsent(ledgerOf(resignation), resignation) != null) {
      return;
    }
    if (known.size() > KEPT) {
      known.remove(known.keySet().iterator().next());
    }
    try {
      PrivateFiles.createFolder(folder);
      FieldWriter out = new FieldWriter().i32(MAGIC).list(known.values(), FieldWriter::bytes);
      PrivateFiles.write(file, ByteBuffer.wrap(out.toBytes()));
    } catch (IOException e) {
      LOG.warn("Cannot write {}, so a stop may look like a crash: {}", file, e.toString());
    }
  }

  List<byte[]> all() {
    return List.copyOf(known.values());
  }

  Set<UUID> ledgers() {
    return Set.copyOf(known.keySet());
  }

  static byte[] read(FieldReader in) throws ProtocolException {
    byte[] resignation = in.bytes();
    if (resignation.length != LENGTH) {
      throw new ProtocolException("a resignation has the wrong length");
    }
    return resignation;
  }

  static UUID ledgerOf(byte[] resignation) {
    ByteBuffer in = ByteBuffer.wrap(resignation);
    return new UUID(in.getLong(), in.getLong());
  }
}
