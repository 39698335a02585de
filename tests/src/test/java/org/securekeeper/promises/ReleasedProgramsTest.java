package org.securekeeper.promises;

import static org.assertj.core.api.Assertions.assertThat;

import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.config.Options;
import japicmp.model.AccessModifier;
import japicmp.model.JApiClass;
import japicmp.model.JApiCompatibility;
import japicmp.model.JApiConstructor;
import japicmp.model.JApiField;
import japicmp.model.JApiMethod;
import japicmp.output.OutputFilter;
import japicmp.output.stdout.StdoutOutputGenerator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.securekeeper.cluster.TestClusters;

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
    String changelog = changelog();
    broken.removeIf(each -> isKeptOrAnnounced(each, changelog));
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
    String changelog = changelog();
    assertThat(released)
        .filteredOn(line -> !now.contains(line) && !line.contains(" requires "))
        .allMatch(line -> isAnnounced(line, changelog), "in the changelog");
    assertThat(now.stream().filter(line -> line.contains(" requires ")))
        .filteredOn(line -> released.contains(line.substring(0, line.indexOf(" requires "))))
        .filteredOn(line -> !released.contains(line))
        .allMatch(line -> isAnnounced(line, changelog), "in the changelog");
  }

  @Test
  void aProgramThatWasCompiledAgainstTheLastReleaseRunsUnchanged() throws Exception {
    assertThat(current.run(last.compile("Application"), "Application"))
        .contains("/app-0000000000 holds hello", "dev", "replica-1");
  }

  /** The newest section, whose names in code are the breaks that were made on purpose. */
  private static String changelog() throws IOException {
    return Files.readString(TestClusters.checkout().resolve("CHANGELOG.md")).split("\n## ", -1)[1];
  }

  private static boolean isKeptOrAnnounced(JApiClass type, String changelog) {
    String name = type.getFullyQualifiedName().replaceAll(".*\\.", "").replace('$', '.');
    if (isKept(type)) {
      return true;
    }
    if (!type.getCompatibilityChanges().stream()
        .allMatch(change -> change.isBinaryCompatible() && change.isSourceCompatible())) {
      return changelog.contains("`" + name + "`");
    }
    return Stream.of(type.getConstructors(), type.getMethods(), type.getFields())
        .flatMap(List::stream)
        .filter(member -> !isKept(member))
        .map(
            member ->
                member instanceof JApiConstructor ? "new " + name : name + "." + nameOf(member))
        .allMatch(member -> changelog.contains("`" + member + "`"));
  }

  private static boolean isKept(JApiCompatibility part) {
    return part.isBinaryCompatible() && part.isSourceCompatible();
  }

  private static String nameOf(Object member) {
    return member instanceof JApiField field ? field.getName() : ((JApiMethod) member).getName();
  }

  /** Whether the changelog names the option, setting or command of a line of {@code Surface}. */
  private static boolean isAnnounced(String line, String changelog) {
    String name =
        line.replaceAll("^securekeeper |^setting | VALUE| many times", "")
            .replaceAll(".* (takes|requires) (?=-)| (takes|requires) word.*", "");
    return Pattern.compile("`[^`\\n]*" + Pattern.quote(name) + "[^`\\n]*`")
        .matcher(changelog)
        .find();
  }

  private static List<JApiCmpArchive> archives(Release release) throws IOException {
    return release.jars("securekeeper-").stream()
        .map(jar -> new JApiCmpArchive(jar.toFile(), "0"))
        .toList();
  }
}
