package org.securekeeper.layout;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.lang.syntax.elements.GivenClassesConjunction;
import com.tngtech.archunit.library.Architectures;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.securekeeper.cluster.TestClusters;

/** Who may use whom. CONTRIBUTING.md says what each module is for. */
class LayersTest {
  /** Each module, and those that it builds on. It may use theirs too. */
  private static final Map<String, List<String>> MODULES =
      Map.ofEntries(
          Map.entry("native/base", List.of()),
          Map.entry("native", List.of("native/base")),
          Map.entry("zk-plugin/protocol", List.of("native/base")),
          Map.entry("zk-plugin", List.of("native", "zk-plugin/protocol")),
          Map.entry("client-lib/evidence", List.of("native/base")),
          Map.entry("client-lib", List.of("client-lib/evidence")),
          Map.entry("client-lib/proxy", List.of("client-lib")),
          Map.entry("admin/owner", List.of("native", "zk-plugin/protocol", "client-lib/evidence")),
          Map.entry("admin/offline", List.of("admin/owner", "zk-plugin", "client-lib")),
          Map.entry("admin/cluster", List.of("admin/owner", "zk-plugin", "client-lib")),
          Map.entry("admin/cli", List.of("admin/offline", "admin/cluster", "client-lib/proxy")),
          Map.entry("ycsb-binding", List.of("native/base")),
          Map.entry("ycsb-binding/bench", List.of("ycsb-binding", "admin/cli")));

  /** What any part may use of ZooKeeper's server: its tree, files, settings, words and metrics. */
  private static final String READABLE =
      "org.apache.zookeeper.server.(ZKDatabase|DataNode|DataTree.*|EphemeralType|Request"
          + "|persistence.*|util.ZxidUtils|quorum.QuorumPeerConfig.*|command.*|ServerMetrics"
          + "|ExitCode|admin.AdminServer.AdminServerException)";

  private static final Path CHECKOUT = TestClusters.checkout();
  private static final JavaClasses ALL =
      new ClassFileImporter()
          .importPaths(MODULES.keySet().stream().map(LayersTest::classes).toList());

  @Test
  void everyModuleHasItsPlace() throws IOException {
    assertThat(
            Pattern.compile("<module>(.*)</module>")
                .matcher(Files.readString(CHECKOUT.resolve("pom.xml")))
                .results()
                .map(module -> module.group(1))
                .filter(module -> !List.of("deploy", "tests").contains(module)))
        .containsExactlyInAnyOrderElementsOf(MODULES.keySet());
  }

  @Test
  void aModuleUsesOnlyThoseBelowIt() {
    List<Dependency> upward = new ArrayList<>();
    for (JavaClass type : ALL) {
      for (Dependency use : type.getDirectDependenciesFromSelf()) {
        JavaClass target = use.getTargetClass().getBaseComponentType();
        if (ALL.contain(target.getName()) && !reaches(moduleOf(type), moduleOf(target))) {
          upward.add(use);
        }
      }
    }
    assertThat(upward).isEmpty();
  }

  @Test
  void noPackageIsInACircle() {
    slices().matching("org.(**)").should().beFreeOfCycles().check(ALL);
  }

  @Test
  void theServersPartsKnowOnlyWhatIsBelowThem() {
    var server = Architectures.layeredArchitecture().consideringOnlyDependenciesInLayers();
    for (String part : List.of("config", "enclaves", "keys", "ledger", "entry", "counter")) {
      server = server.layer(part).definedBy("org.securekeeper.server." + part);
    }
    server = server.whereLayer("config").mayNotAccessAnyLayer();
    server = server.whereLayer("enclaves").mayOnlyAccessLayers("config");
    for (String part : List.of("keys", "ledger")) {
      server = server.whereLayer(part).mayOnlyAccessLayers("config", "enclaves");
    }
    for (String part : List.of("entry", "counter")) {
      server = server.whereLayer(part).mayOnlyAccessLayers("config", "enclaves", "ledger");
    }
    server.check(ALL);
  }

  @Test
  void onlyTheHooksTouchZooKeepersInternals() {
    DescribedPredicate<JavaClass> stock =
        DescribedPredicate.describe(
            "are ZooKeeper's server",
            type ->
                type.getName().startsWith("org.apache.zookeeper.server.")
                    && !ALL.contain(type.getName()));
    GivenClassesConjunction parts =
        noClasses().that().resideInAPackage("org.securekeeper.server..");
    parts
        .should()
        .dependOnClassesThat(stock.and(not(nameMatching(READABLE))))
        .orShould()
        .dependOnClassesThat()
        .belongToAnyOf(Field.class, Method.class)
        .check(ALL);
    parts
        .and()
        .doNotHaveSimpleName("ConfigFile")
        .should()
        .beAssignableTo(
            DescribedPredicate.describe(
                "a class of ours that extends one of ZooKeeper's",
                type ->
                    type.getPackageName().startsWith("org.securekeeper")
                        && type.getRawSuperclass().filter(stock).isPresent()))
        .check(ALL);
  }

  @Test
  void onlyCommandsParseArguments() {
    noClasses()
        .that(DescribedPredicate.describe("are in a library", LayersTest::isInLibrary))
        .should()
        .dependOnClassesThat()
        .resideInAPackage("picocli..")
        .check(ALL);
  }

  private static boolean isInLibrary(JavaClass type) {
    return !reaches(moduleOf(type), "admin/cli");
  }

  private static boolean reaches(String module, String other) {
    return module.equals(other) || MODULES.get(module).stream().anyMatch(m -> reaches(m, other));
  }

  private static String moduleOf(JavaClass type) {
    Path file = Path.of(type.getSource().orElseThrow().getUri());
    return MODULES.keySet().stream()
        .filter(module -> file.startsWith(classes(module)))
        .findFirst()
        .orElseThrow();
  }

  private static Path classes(String module) {
    return CHECKOUT.resolve(module).resolve("target/classes");
  }
}
