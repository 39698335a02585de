package org.securekeeper.admin.offline;

import java.io.IOException;
import java.io.PrintWriter;

/**
 * @deprecated Use {@link Source}, which needs no command line.
 */
@Deprecated
public final class SourceOptions extends org.securekeeper.admin.cli.SourceOptions {
  public DataFolder newest(PrintWriter err) throws IOException {
    return source().newest(err::println);
  }

  public static FolderState read(DataFolder folder, PrintWriter err) throws IOException {
    return Source.read(folder, new PrintWriter(err, true)::println);
  }
}
