package org.securekeeper.admin.owner;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.server.provision.Answer;
import org.securekeeper.server.provision.TrailPiece;

/**
 * The owner's copy of each replica's audit trail. A replica can only add to its own copy, and what
 * it adds is checked when the trail is read.
 */
public final class CollectedTrails {
  private static final int MAX_FILES = 10_000;

  private final Path root;

  /** When each replica last said that it had sent all. It is that replica's lock too. */
  private final Map<String, AtomicReference<Instant>> lastEnds = new ConcurrentHashMap<>();

  public CollectedTrails(Path ownerFolder) {
    root = ownerFolder.resolve("trail");
  }

  /**
   * A folder for each replica that has ever delivered, whether or not it is still on the roster.
   */
  public List<Path> folders() throws IOException {
    return list(root).stream().filter(Files::isDirectory).toList();
  }

  /** All that the replica recorded before this time has arrived, if its host is honest. */
  public Optional<Instant> wholeUntil(String replica) throws IOException {
    Path label = root.resolve(replica).resolve(TrailPiece.LABEL);
    return Files.exists(label)
        ? Optional.of(Files.getLastModifiedTime(label).toInstant()).filter(Instant.EPOCH::isBefore)
        : Optional.empty();
  }

  Answer take(String replica, TrailPiece piece) throws IOException {
    Path folder = root.resolve(replica);
    Path label = folder.resolve(TrailPiece.LABEL);
    AtomicReference<Instant> lastEnd =
        lastEnds.computeIfAbsent(replica, name -> new AtomicReference<>());
    synchronized (lastEnd) {
      if (Files.notExists(label)) {
        PrivateFiles.createFolder(folder);
        PrivateFiles.write(label, replica + "\n");
        Files.setLastModifiedTime(label, FileTime.from(Instant.EPOCH));
      }
      if (!piece.isEnd()) {
        return append(folder, piece);
      }
      // The replica looked at its trail only after it had the answer to its previous end.
      Instant previous = lastEnd.getAndSet(Instant.now());
      if (previous != null) {
        Files.setLastModifiedTime(label, FileTime.from(previous));
      }
      return Answer.current(0, List.of());
    }
  }

  private static Answer append(Path folder, TrailPiece piece) throws IOException {
    List<File> files =
        list(folder).stream()
            .map(Path::toFile)
            .filter(file -> file.getName().matches("\\p{XDigit}{8}-.*\\.trail"))
            .toList();
    String ending = "-" + piece.file() + ".trail";
    int last =
        files.isEmpty() ? 0 : HexFormat.fromHexDigits(files.get(files.size() - 1).getName(), 0, 8);
    File file =
        files.stream()
            .filter(each -> each.getName().endsWith(ending))
            .findFirst()
            .orElse(folder.resolve(HexFormat.of().toHexDigits(last + 1) + ending).toFile());
    if (piece.bytes().length > 0 && piece.position() == file.length()) {
      // So no host can fill the disk: each gets at most half of what the others leave.
      long held = files.stream().mapToLong(File::length).sum() + piece.bytes().length;
      if (held > folder.toFile().getUsableSpace()
          || (files.size() >= MAX_FILES && !file.exists())) {
        return Answer.refused(
            0, "its copy has used up its room; move old files out of the owner's trail folder");
      }
      try (FileChannel out = FileChannel.open(file.toPath(), CREATE, APPEND)) {
        for (ByteBuffer rest = ByteBuffer.wrap(piece.bytes()); rest.hasRemaining(); ) {
          out.write(rest);
        }
        out.force(false);
      }
    }
    return Answer.current(0, List.of()).withCollected(file.length());
  }

  private static List<Path> list(Path folder) throws IOException {
    if (Files.notExists(folder)) {
      return List.of();
    }
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.sorted().toList();
    }
  }
}
