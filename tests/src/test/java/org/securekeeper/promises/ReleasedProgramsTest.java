package org.securekeeper.promises;

import static org.assertj.core.api.Assertions.assertThat;

import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.config.Options;
import japicmp.model.AccessModifier;
import japicmp.model.JApiClass;
import japicmp.output.OutputFilter;
import japicmp.output.stdout.StdoutOutputGenerator;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** What was written against the last release keeps working: classes, commands and settings. */
class ReleasedProgramsTest {
  private final Release last = Release.last();
  private final Release current = Release.current();

  /**
   * Classes may move between jars, so all of one release's are compared with all of the other's.
   */
  @Test
  void noClassThatTheDocsShowIsGoneOrChanged() throws IOException {
    JarArchiveComparatorOptions compare = new JarArchiveComparatorOptions();
    compare.setAccessModifier(AccessModifier.PROTECTED);
    current.jars("(?!securekeeper-)").forEach(jar -> compare.getClassPathEntries().add("" + jar));
    Set<String> shown = ShownClasses.of(last);
    assertThat(shown)
        .contains("org.securekeeper.client.EnclaveTls$Builder", "org.securekeeper.enclave.Backend")
        .doesNotContain("org.securekeeper.server.Settings");

    Options report = Options.newDefault();
    report.setAccessModifier(AccessModifier.PROTECTED);
    report.setOutputOnlyModifications(true);
    List<JApiClass> broken =
        new ArrayList<>(
            new JarArchiveComparator(compare).compare(archives(last), archives(current)));
    new OutputFilter(report).filter(broken);
    broken.removeIf(each -> !shown.contains(each.getFullyQualifiedName()));
    broken.removeIf(each -> each.isBinaryCompatible() && each.isSourceCompatible());
    assertThat(broken)
        .withFailMessage(() -> new StdoutOutputGenerator(report, broken).generate())
        .isEmpty();
  }

  @Test
  void everyCommandOptionAndSettingIsStillThere() throws Exception {
    Path surface = last.compile("Surface");
    List<String> released = last.run(surface, "Surface").lines().toList();
    List<String> now = current.run(surface, "Surface").lines().toList();

    assertThat(released).contains("setting backend", "securekeeper dev takes --replicas VALUE");
    assertThat(now).containsAll(released);
    assertThat(now.stream().filter(line -> line.contains(" requires ")))
        .filteredOn(line -> released.contains(line.substring(0, line.indexOf(" requires "))))
        .isSubsetOf(released);
  }

  @Test
  void aProgramThatWasCompiledAgainstTheLastReleaseRunsUnchanged() throws Exception {
    assertThat(current.run(last.compile("Application"), "Application"))
        .contains("/app-0000000000 holds hello", "dev", "replica-1");
  }

  private static List<JApiCmpArchive> archives(Release release) throws IOException {
    return release.jars("securekeeper-").stream()
        .map(jar -> new JApiCmpArchive(jar.toFile(), "0"))
        .toList();
  }
}
