package org.securekeeper.promises;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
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
import java.util.jar.JarFile;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.securekeeper.base.Internal;

/** What was written against the last release keeps working: classes, commands and settings. */
class ReleasedProgramsTest {
  private final Release last = Release.last();
  private final Release current = Release.current();

  /**
   * Classes may move between jars, so all jars of one release are compared with all of the other.
   */
  @Test
  void noPublicClassOrMemberIsGoneOrChanged() throws IOException {
    JarArchiveComparatorOptions compare = new JarArchiveComparatorOptions();
    compare.setAccessModifier(AccessModifier.PROTECTED);
    current.jars("(?!securekeeper-)").forEach(jar -> compare.getClassPathEntries().add("" + jar));
    Set<String> internal = internalClasses(last);

    List<JApiClass> compared =
        new JarArchiveComparator(compare).compare(archives(last), archives(current));

    assertThat(compared)
        .extracting(JApiClass::getFullyQualifiedName)
        .contains("org.securekeeper.client.EnclaveTls");
    Options report = Options.newDefault();
    report.setAccessModifier(AccessModifier.PROTECTED);
    report.setOutputOnlyModifications(true);
    List<JApiClass> broken = new ArrayList<>(compared);
    new OutputFilter(report).filter(broken);
    broken.removeIf(each -> internal.contains(each.getFullyQualifiedName()));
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

  private static Set<String> internalClasses(Release release) throws IOException {
    List<JavaClass> classes = new ArrayList<>();
    for (Path jar : release.jars("securekeeper-")) {
      try (JarFile file = new JarFile(jar.toFile())) {
        classes.addAll(new ClassFileImporter().importJar(file));
      }
    }
    return classes.stream()
        .filter(ReleasedProgramsTest::isInternal)
        .map(JavaClass::getName)
        .collect(Collectors.toSet());
  }

  private static boolean isInternal(JavaClass type) {
    return type.isAnnotatedWith(Internal.class)
        || type.getPackage().isAnnotatedWith(Internal.class)
        || type.getEnclosingClass().filter(ReleasedProgramsTest::isInternal).isPresent();
  }
}
