package org.securekeeper.docs;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.securekeeper.cluster.Child;
import org.securekeeper.cluster.TestClusters;

/** Whatever points a reader to a page or a section must lead there. */
class LinksTest {
  private static final Path ROOT = TestClusters.checkout();
  private static final Pattern NAMED_PAGE = Pattern.compile("\\bdocs/[\\w-]+\\.md(#[\\w-]+)?");

  private static List<Path> files;

  @BeforeAll
  static void listFiles() throws Exception {
    assumeTrue(Files.exists(ROOT.resolve(".git")), "Only git knows which files are the project's");
    String names =
        Child.run("git", "-C", ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
            .succeeded()
            .out();
    files = Stream.of(names.split("\0")).map(ROOT::resolve).filter(Files::isRegularFile).toList();
  }

  @Test
  void everyRelativeLinkLeadsToAFileAndASection() throws IOException {
    List<Reference> links = new ArrayList<>();
    for (Path page : files.stream().filter(LinksTest::isMarkdown).toList()) {
      Page.read(page).destinations().stream()
          .map(URI::create)
          .filter(link -> !link.isAbsolute())
          .forEach(link -> links.add(new Reference(page, page.getParent(), link)));
    }
    assertAllLead(links);
  }

  @Test
  void everyPageThatAFileNamesExists() throws IOException {
    List<Reference> names = new ArrayList<>();
    for (Path file : files) {
      NAMED_PAGE
          .matcher(Files.readString(file, ISO_8859_1))
          .results()
          .map(MatchResult::group)
          .forEach(name -> names.add(new Reference(file, ROOT, URI.create(name))));
    }
    assertAllLead(names);
  }

  @Test
  void theIndexListsEveryPage() throws IOException {
    Path index = ROOT.resolve("docs/README.md");
    List<String> pages =
        files.stream()
            .filter(file -> isMarkdown(file) && file.startsWith(index.getParent()))
            .filter(file -> !file.equals(index))
            .map(file -> file.getFileName().toString())
            .toList();
    assertThat(pages).isNotEmpty().isSubsetOf(Page.read(index).destinations());
  }

  private static void assertAllLead(List<Reference> references) throws IOException {
    List<String> broken = new ArrayList<>();
    for (Reference reference : references) {
      if (!reference.leadsSomewhere()) {
        broken.add(ROOT.relativize(reference.from) + " -> " + reference.to);
      }
    }
    assertThat(references).isNotEmpty();
    assertThat(broken).as("references to a missing file or section").isEmpty();
  }

  private static boolean isMarkdown(Path file) {
    return file.toString().endsWith(".md");
  }

  private record Reference(Path from, Path base, URI to) {
    boolean leadsSomewhere() throws IOException {
      Path target = to.getPath().isEmpty() ? from : base.resolve(to.getPath());
      return Files.exists(target)
          && (to.getFragment() == null || Page.read(target).anchors().contains(to.getFragment()));
    }
  }
}
