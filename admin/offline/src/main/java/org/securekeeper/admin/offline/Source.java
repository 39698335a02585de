package org.securekeeper.admin.offline;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.securekeeper.admin.CommandException;
import org.securekeeper.base.SafeText;

/** The data folders of an ensemble, of which the newest is read. */
public final class Source {
  private final List<Path> dataDirs;
  private final List<Path> logDirs;

  /**
   * @param dataDirs the data folders of one or more replicas
   * @param logDirs empty, or the {@code dataLogDir} of each
   */
  public Source(List<Path> dataDirs, List<Path> logDirs) {
    this.dataDirs = List.copyOf(dataDirs);
    this.logDirs = List.copyOf(logDirs);
  }

  List<Path> paths() {
    return Stream.concat(dataDirs.stream(), logDirs.stream()).toList();
  }

  /** The one file that is given in place of folders, which must then be a backup. */
  Optional<Path> file() {
    return dataDirs.size() == 1
        ? dataDirs.stream().filter(Files::isRegularFile).findAny()
        : Optional.empty();
  }

  /** The folder whose replica would win an election: the latest epoch, then the latest zxid. */
  public DataFolder newest(Consumer<String> progress) throws IOException {
    return newestFirst(progress).get(0);
  }

  /** By what each folder claims. */
  List<DataFolder> newestFirst(Consumer<String> progress) throws IOException {
    record Claim(DataFolder folder, long epoch, long zxid) {}
    List<DataFolder> folders = folders();
    if (folders.size() == 1) {
      return folders;
    }
    List<Claim> claims = new ArrayList<>();
    for (DataFolder folder : folders) {
      Claim claim = new Claim(folder, folder.epoch(DataFolder.CURRENT_EPOCH), folder.lastZxid());
      progress.accept(
          "%s is at epoch %s, zxid 0x%x".formatted(folder.dataDir(), claim.epoch, claim.zxid));
      claims.add(claim);
    }
    claims.sort(Comparator.comparingLong(Claim::epoch).thenComparingLong(Claim::zxid).reversed());
    return claims.stream().map(Claim::folder).toList();
  }

  public FolderState read(Consumer<String> progress) throws IOException {
    return read(newest(progress), progress);
  }

  /** Reads the folder, and passes on what is worth a remark but is no damage. */
  public static FolderState read(DataFolder folder, Consumer<String> progress) throws IOException {
    progress.accept("Reading " + folder.dataDir());

    FolderState state;
    try {
      state = folder.read();
    } catch (OutOfMemoryError e) {
      throw new CommandException(
          "The data does not fit in %s MB of heap. Give it as much as a server that holds it, for example with SECUREKEEPER_JAVA_OPTS=-Xmx8g."
              .formatted(Runtime.getRuntime().maxMemory() >> 20),
          e);
    }
    state.notes.forEach(note -> progress.accept("Note: " + SafeText.escape(note)));
    return state;
  }

  private List<DataFolder> folders() throws IOException {
    if (!logDirs.isEmpty() && logDirs.size() != dataDirs.size()) {
      throw new CommandException("Give one --from-log for each --from, in the same order.");
    }
    List<DataFolder> folders = new ArrayList<>();
    for (int i = 0; i < dataDirs.size(); i++) {
      Path data = dataDirs.get(i);
      Path log = logDirs.isEmpty() ? data : logDirs.get(i);
      DataFolder folder = DataFolder.at(data, log);
      boolean saidToHaveNone = !logDirs.isEmpty() && log.equals(data);
      if (!saidToHaveNone && folder.lacksLog()) {
        throw new CommandException(
            ("%s holds no transaction log, so the latest writes would be left out. Name zoo.cfg's"
                    + " dataLogDir with --from-log. If there is no log at all, repeat the --from"
                    + " folder there.")
                .formatted(log));
      }
      folders.add(folder);
    }
    return folders;
  }
}
