package org.securekeeper.evidence;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.XmlStreamReader;

/** Reads small files as editors and shells save them. */
public final class TextFile {
  static final int MAX_BYTES = 4 << 20;

  private TextFile() {}

  /** Reads UTF-8, or UTF-16 with a byte order mark. A failure's message is for users. */
  public static String read(Path file) throws IOException {
    return text(bytes(file));
  }

  static byte[] bytes(Path file) throws IOException {
    if (Files.isDirectory(file)) {
      throw new IOException(file + " is a folder, not a file");
    }
    try (InputStream in = Files.newInputStream(file)) {
      byte[] content = in.readNBytes(MAX_BYTES + 1);
      if (content.length > MAX_BYTES) {
        throw new IOException(file + " is larger than " + (MAX_BYTES >> 20) + " MiB");
      }
      return content;
    } catch (NoSuchFileException e) {
      throw new IOException(file + " does not exist", e);
    } catch (AccessDeniedException e) {
      throw new IOException(file + " cannot be read: permission denied", e);
    }
  }

  /** The reader goes by the byte order mark. Files joined with {@code cat} have more of them. */
  static String text(byte[] content) throws IOException {
    return IOUtils.toString(XmlStreamReader.builder().setByteArray(content).get())
        .replace("\uFEFF", "");
  }
}
