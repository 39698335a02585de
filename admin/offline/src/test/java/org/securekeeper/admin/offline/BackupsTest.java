package org.securekeeper.admin.offline;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.server.DataTree;
import org.apache.zookeeper.server.persistence.FileSnap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.securekeeper.admin.owner.OwnerFolder;
import org.securekeeper.admin.owner.Replacement;
import org.securekeeper.admin.owner.Rollout;

/** The library's own round trip. The black-box tests of the commands cover each kind of damage. */
class BackupsTest {
  @TempDir Path dir;
  private final List<String> findings = new ArrayList<>();
  private OwnerFolder owner;
  private Backups backups;

  @BeforeEach
  void init() throws IOException {
    owner = OwnerFolder.init(dir.resolve("owner"), false, null, state -> {});
    backups = new Backups(owner, findings::add, step -> {});
  }

  @Test
  void dataSurvivesEncryptionNewKeysAndDecryption() throws Exception {
    migrator(stock("plain", "/secret")).encrypt(dir.resolve("first"));
    assertThat(DataFolder.at(dir.resolve("first")).read().node("/secret")).isNull();
    migrator(source("first")).rekey(dir.resolve("second"));
    assertThat(owner.read().retiredKeysets()).hasSize(1);
    Migrator.Result result = migrator(source("second")).decrypt(dir.resolve("back"));
    assertThat(result).isEqualTo(new Migrator.Result(5, 7));
    assertThat(DataFolder.at(dir.resolve("back")).read().node("/secret").data())
        .asString(UTF_8)
        .isEqualTo("value");
    assertThat(findings).isEmpty();
  }

  @Test
  void onlyACheckpointShowsAMissingNode() throws Exception {
    migrator(stock("both", "/a", "/b")).encrypt(dir.resolve("whole"));
    migrator(stock("one", "/a")).encrypt(dir.resolve("short"));
    Path file = dir.resolve("checkpoint");
    Backups.Checkpoint signed = backups.checkpoint(source("whole"), file);

    assertThat(backups.verify(source("whole"), file, "/"))
        .isEqualTo(new Backups.Verdict(6, 7, 0, signed, false, null));
    assertThat(backups.verify(source("short"), null, "/").problems()).isZero();
    assertThat(backups.verify(source("short"), file, "/b").problems()).isOne();
    assertThat(findings).containsExactly("missing   /b: only the checkpoint has it");
  }

  @Test
  void aCheckpointProvesNothingOnceItsKeyIsReplaced() throws Exception {
    migrator(stock("plain", "/a")).encrypt(dir.resolve("data"));
    Rollout rollout = new Rollout(owner, Duration.ZERO, List.of(), step -> {});
    Path before = dir.resolve("before");
    Path between = dir.resolve("between");
    backups.checkpoint(source("data"), before);

    Replacement.OWNER_KEY.begin(rollout);
    backups.checkpoint(source("data"), between);
    assertThat(backups.verify(source("data"), before, "/").problems()).isZero();
    assertThat(backups.verify(source("data"), between, "/").problems()).isZero();

    Replacement.OWNER_KEY.finish(owner, rollout, false);
    assertThat(backups.verify(source("data"), between, "/").problems()).isZero();
    assertThat(backups.verify(source("data"), before, "/").problems()).isOne();
    assertThat(findings).singleElement().asString().startsWith("unproved").contains("replaced");
  }

  private Migrator migrator(Source source) {
    return new Migrator(owner, source, false, findings::add, step -> {});
  }

  private Source source(String name) {
    return new Source(List.of(dir.resolve(name)), List.of(dir.resolve(name)));
  }

  /** A snapshot at zxid 7, as ZooKeeper writes it. */
  private Source stock(String name, String... paths) throws Exception {
    DataTree tree = new DataTree();
    for (String path : paths) {
      tree.createNode(path, "value".getBytes(UTF_8), ZooDefs.Ids.OPEN_ACL_UNSAFE, 0, -1, 1, 1);
    }
    Path folder = Files.createDirectory(dir.resolve(name));
    new FileSnap(folder.toFile())
        .serialize(tree, Map.of(), folder.resolve("snapshot.7").toFile(), false);
    return source(name);
  }
}
