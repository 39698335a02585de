package org.securekeeper.server.provision;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/** Kept for released programs. SecureKeeper uses {@link org.securekeeper.base.PrivateFiles}. */
@Deprecated
public final class PrivateFiles {
  public static final String UNFINISHED = org.securekeeper.base.PrivateFiles.UNFINISHED;

  private PrivateFiles() {}

  public static void createFolder(Path folder) throws IOException {
    org.securekeeper.base.PrivateFiles.createFolder(folder);
  }

  public static void write(Path file, String text) throws IOException {
    org.securekeeper.base.PrivateFiles.write(file, text);
  }

  public static void write(Path file, ByteBuffer... parts) throws IOException {
    org.securekeeper.base.PrivateFiles.write(file, parts);
  }

  public static ByteBuffer read(Path file, int limit) throws IOException {
    return org.securekeeper.base.PrivateFiles.read(file, limit);
  }
}
