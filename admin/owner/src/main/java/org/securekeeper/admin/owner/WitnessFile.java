package org.securekeeper.admin.owner;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.zip.CRC32C;
import org.securekeeper.base.FieldWriter;
import org.securekeeper.base.PrivateFiles;
import org.securekeeper.server.provision.Note;
import org.securekeeper.server.provision.Statement;

/**
 * A witness's memory on its disk. It is overwritten in place, within one sector, because each write
 * of the cluster waits for it. The id lies beside the head, so a witness that loses its head is a
 * new witness, and can never pass for one that has seen nothing.
 */
final class WitnessFile {
  private static final String NAME = "witness";
  private static final int FORMAT = 1;
  private static final int SECTOR = 512;

  /** What this process has synced last. Another may have died between its write and its sync. */
  private static byte[] synced = new byte[0];

  private WitnessFile() {}

  // Both are synchronized because closing any channel drops the whole process's lock on its file.
  static synchronized Optional<Note> read(Path folder) throws IOException {
    if (Files.notExists(folder.resolve(NAME))) {
      return Optional.empty();
    }
    try (FileChannel file = FileChannel.open(folder.resolve(NAME), READ)) {
      file.lock(0, SECTOR, true);
      return decode(file);
    }
  }

  static synchronized Note update(Path folder, UnaryOperator<Note> change) throws IOException {
    try (FileChannel file = OwnerFolder.openPrivately(folder.resolve(NAME), READ, WRITE)) {
      file.lock();
      Optional<Note> before = decode(file);
      Note after =
          change.apply(
              before.orElseGet(
                  () -> Note.withoutHead(UUID.randomUUID(), 0, Statement.NO_GENERATION)));
      byte[] content = encode(after);
      boolean there = before.filter(it -> Arrays.equals(encode(it), content)).isPresent();
      if (!there || !Arrays.equals(content, synced)) {
        for (ByteBuffer rest = ByteBuffer.wrap(content); rest.hasRemaining(); ) {
          file.write(rest, rest.position());
        }
        file.force(false);
        synced = content;
      }
      if (before.isEmpty()) {
        PrivateFiles.force(folder);
      }
      return after;
    }
  }

  private static byte[] encode(Note note) {
    byte[] fields = new FieldWriter().i32(FORMAT).raw(note.encode()).toBytes();
    CRC32C sum = new CRC32C();
    sum.update(fields);
    return Arrays.copyOf(new FieldWriter().raw(fields).i64(sum.getValue()).toBytes(), SECTOR);
  }

  private static Optional<Note> decode(FileChannel file) throws IOException {
    byte[] content = new byte[SECTOR];
    file.read(ByteBuffer.wrap(content), 0);
    Note note = Note.decode(Arrays.copyOfRange(content, Integer.BYTES, SECTOR));
    return Optional.of(note).filter(it -> Arrays.equals(encode(it), content));
  }
}
