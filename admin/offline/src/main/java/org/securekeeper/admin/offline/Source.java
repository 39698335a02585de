package org.securekeeper.admin.offline;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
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

  /** The folder whose replica would win an election: the latest epoch, then the latest zxid. */
  public DataFolder newest(Consumer<String> progress) throws IOException {
    List<DataFolder> folders = folders();
    DataFolder newest = folders.get(0);
    if (folders.size() == 1) {
      return newest;
    }
    long newestEpoch = -1;
    long newestZxid = -1;
    for (DataFolder folder : folders) {
      long epoch = folder.epoch(DataFolder.CURRENT_EPOCH);
      long zxid = folder.lastZxid();
      progress.accept("%s is at epoch %s, zxid 0x%x".formatted(folder.dataDir(), epoch, zxid));
      if (epoch > newestEpoch || (epoch == newestEpoch && zxid > newestZxid)) {
        newest = folder;
        newestEpoch = epoch;
        newestZxid = zxid;
      }
    }
    return newest;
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
