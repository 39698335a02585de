package org.securekeeper.admin.policy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.cert.X509Certificate;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.securekeeper.admin.CommandException;
import org.securekeeper.admin.owner.Authority;
import org.securekeeper.admin.policy.Policy.Client;
import org.securekeeper.admin.policy.Policy.Grant;
import org.securekeeper.admin.policy.Policy.Principal;
import org.securekeeper.evidence.Pem;

class PolicyFileTest {
  private static final String OWN_CA = "ca".repeat(32);
  private static final X509Certificate OUTSIDE = Authority.create("Outside CA").certificate();
  private static final String EXAMPLE =
      """
      clients:
        billing:                 # a comment
          write: [/apps/billing]
          read: [/shared]
      pad:
        /apps/billing/keys: 1024
        /shared: power-of-two
      """;

  @TempDir Path folder;
  private final String outsideCa =
      HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(OUTSIDE.getEncoded()));
  private final KnownClients known =
      new KnownClients() {
        @Override
        public Optional<Principal> issued(String name) {
          return name.equals("ghost")
              ? Optional.empty()
              : Optional.of(new Principal(OWN_CA, "CN=" + name));
        }

        @Override
        public boolean trusts(String ca) {
          return ca.equals(OWN_CA) || ca.equals(outsideCa);
        }
      };

  PolicyFileTest() throws Exception {}

  @Test
  void readsGrantsAndPadding() throws IOException {
    List<Grant> grants = List.of(new Grant("/apps/billing", true), new Grant("/shared", false));
    assertThat(load(EXAMPLE))
        .isEqualTo(
            new Policy(
                true,
                List.of(new Client("billing", new Principal(OWN_CA, "CN=billing"), grants)),
                Map.of("/apps/billing/keys", 1024, "/shared", 0)));
  }

  @Test
  void readsTheSameHoweverItIsSaved() throws IOException {
    Policy expected = load(EXAMPLE);
    assertThat(load("\uFEFF---\n" + EXAMPLE.replace("\n", "\r\n"))).isEqualTo(expected);
    assertThat(load(EXAMPLE.replace("write", "Write").replace("pad", "PAD"))).isEqualTo(expected);
    assertThat(load(EXAMPLE.replace("[/shared]", "'/shared'"))).isEqualTo(expected);
    assertThat(load(EXAMPLE.replace("[/shared]", "\n      - /shared\n      - /apps/billing")))
        .isEqualTo(expected);
    assertThat(PolicyFile.load(Files.writeString(file(), EXAMPLE, UTF_16), known))
        .isEqualTo(expected);
  }

  @Test
  void onlyAMissingClientsSectionLeavesTheTreeOpen() throws IOException {
    assertThat(load("pad: {/a: 16}").restricted()).isFalse();
    assertThat(load("clients: []\npad: {/a: 16}").restricted()).isTrue();
    assertThatThrownBy(() -> load("# nothing yet\n")).hasMessageContaining("is empty.");
  }

  @Test
  void namesAnOutsideCaByItsFileOrItsFingerprint() throws IOException {
    Files.writeString(folder.resolve("their ca.pem"), Pem.encode(OUTSIDE));
    String colons = outsideCa.toUpperCase(Locale.ROOT).replaceAll("..(?!$)", "$0:");
    for (String ca : List.of("their ca.pem", colons)) {
      Policy policy =
          load("clients:\n  ghost:\n    ca: " + ca + "\n    subject: cn=reports, o=Example");
      assertThat(policy.clients().get(0).principal())
          .isEqualTo(new Principal(outsideCa, "CN=reports,O=Example"));
    }
  }

  @Test
  void whatShowPrintsReadsBackTheSame() throws IOException {
    for (String text :
        List.of(
            EXAMPLE,
            "clients: {}",
            "pad: {}",
            """
            clients:
              007: {read: ['/a b', '/x, y', '/a /b', '/q"r', '/#', '/größe/日本', '/a: b', '/back\\slash']}
              "null": {read: ["/zero\\u200bwidth", "/u\\u0308", '/a*']}
              "far: away": {ca: %s, subject: 'CN=a\\,b', write: /}
            pad: {'/x: y': 1, '/a /b': 2}
            """
                .formatted(outsideCa))) {
      Policy policy = load(text);
      assertThat(load(PolicyFile.text(policy, known))).isEqualTo(policy);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          clients:           | client:                  | 1 | unknown key 'client'
          billing:           | ghost:                   | 2 | unknown client 'ghost'
          write:             | writ:                    | 3 | unknown key 'writ'
          read:              | write:                   | 4 | 'write' is already on line 3
          read:              | WRITE:                   | 4 | 'write' is given twice
          [/shared]          | [shared]                 | 4 | must start with /
          [/shared]          | [/shared/]               | 4 | must not end with /
          [/shared]          | [/a/../b]                | 4 | relative paths
          [/shared]          | [/shared/*]              | 4 | no wildcards
          [/shared]          | /a, /b                   | 4 | Write a list as [/a, /b]
          [/shared]          | /a,/b                    | 4 | looks like several paths
          [/shared]          | /a; /b                   | 4 | looks like several paths
          [/shared]          | [/a /b]                  | 4 | looks like several paths
          [/shared]          | /a - /b                  | 4 | looks like several paths
          [/shared]          | /a,                      | 4 | looks like several paths
          [/shared]          | /a]                      | 4 | looks like several paths
          /shared: power     | /a, /b: power            | 7 | looks like several paths
          [/shared]          | /shared#why              | 4 | put it in quotes
          [/shared]          | /shar*                   | 4 | put it in quotes
          [/shared]          | ''                       | 4 | write [] if you mean none
          [/shared]          | ~                        | 4 | write [] if you mean none
          [/shared]          | [/sha\u200bred]          | 4 | U+200B
          [/shared]          | [/shared\u00a0]          | 4 | U+00A0
          [/shared]          | [/shared\u3164]          | 4 | U+3164
          [/shared]          | [/u\u0308ber]            | 4 | separate accent
          billing:           | billing, reports:        | 2 | is not one plain name
          [/shared]          | [[/shared]]              | 4 | expected a path
          [/shared]          | [/shared]]               | 4 | not valid YAML
          read: [/shared]    | subject: CN=x            | 2 | needs both ca and subject
          1024               | 0                        | 6 | bad padding '0'
          1024               | 1048577                  | 6 | from 1 to 1048576
          1024               | 1k                       | 6 | bad padding '1k'
          /shared: power     | /apps/billing/keys: power| 7 | already on line 6
          """)
  void aMistakeNamesItsLine(String from, String to, int line, String words) {
    assertMistake(EXAMPLE.replace(from, to), line, words);
  }

  @ParameterizedTest
  @ValueSource(strings = {"clients:", "clients: {a: }", "pad:", "audit: # /a", "cover: null"})
  void aKeyWithNothingAfterItTakesNothingAway(String text) {
    assertMistake(text, 1, "write [] if you mean none");
  }

  @Test
  void mistakesInOutsideClientsNameTheirLine() {
    String form = "clients:\n  billing: {}\n  other:\n    ca: %s\n    subject: %s";
    assertMistake(form.formatted("ab".repeat(32), "CN=x"), 4, "is not trusted");
    assertMistake(form.formatted("missing.pem", "CN=x"), 4, "missing.pem does not exist");
    assertMistake(form.formatted(outsideCa, "reports"), 5, "is not a subject");
    assertMistake(form.formatted(OWN_CA, "CN=billing"), 3, "the same client as 'billing'");
  }

  @Test
  void refusesWhatIsTooDeepTooManyOrNotText() throws IOException {
    assertMistake("clients: " + "[".repeat(100_000), 1, "nested more than");
    assertMistake("clients: &a {a: *a}", 1, "unknown key 'a'");
    String paths =
        IntStream.range(0, 1000).mapToObj(i -> "/" + i).collect(Collectors.joining(", "));
    String aliases =
        IntStream.range(0, 60).mapToObj(i -> "  c" + i + ": *all\n").collect(Collectors.joining());
    assertMistake(
        "clients:\n  a: &all {read: [" + paths + "]}\n" + aliases, 2, "at most 50000 rules");
    String deep = "/a".repeat(2000);
    assertMistake("clients:\n  a: &all {read: " + deep + "}\n" + aliases, 2, "over 16 MiB");
    assertMistake("pad:\n  /a\0: 1", 2, "control character");
    Files.writeString(file(), "pad:\n  /größe: 16", ISO_8859_1);
    assertThatThrownBy(() -> PolicyFile.load(file(), known))
        .hasMessageContainingAll("line 2", "UTF-8");
  }

  @Test
  void aListWithoutItsDashesIsRefusedAndAPathThatLooksSoCanBeQuoted() throws IOException {
    assertMistake(EXAMPLE.replace("[/shared]", "\n      /a\n      /b"), 5, "several paths");
    assertThat(load("pad: {'/a, /b': 1, /my docs: 1}").padding())
        .containsOnlyKeys("/a, /b", "/my docs");
  }

  /** Each file ends in a mistake of syntax, which a reader that went on would report. */
  @Test
  void aLimitIsReportedBeforeTheRestIsRead() {
    assertMistake("pad:\n" + "  /a: 1\n".repeat(400_000) + "]", 50_002, "at most 50000 rules");
    assertMistake("pad:\n  a: /" + "a".repeat(4_000_000) + "\n]", 2, "at most 4096 characters");
    assertMistake("pad: [" + "a,".repeat(2_000_000) + "]]", 1, "at most 400000 names");
  }

  @Test
  void anOutsideClientCanBeNamedByItsCertificate() throws IOException {
    Files.writeString(folder.resolve("client.pem"), Pem.encode(OUTSIDE));
    assertThat(
            load("clients:\n  a: {ca: %s, certificate: client.pem}".formatted(outsideCa)).clients())
        .extracting(Client::principal)
        .containsExactly(new Principal(outsideCa, "CN=Outside CA"));
  }

  @Test
  void coverReadsBackAndMayLieBelowItsPadding() throws IOException {
    Policy policy = load("pad: {/: power-of-two}\naudit: [/a]\nCover: {/a: 16, /a/b: 256}");
    assertThat(policy.cover()).isEqualTo(Map.of("/a", 16, "/a/b", 256));
    assertThat(load(PolicyFile.text(policy, known))).isEqualTo(policy);
    assertThat(policy.coverRule("/a")).isEmpty();
    assertThat(policy.coverRule("/a/b")).contains("/a");
    assertThat(policy.coverRule("/a/b/c/d")).contains("/a/b");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          pad: {}                           | /a: 16             | cover needs pad
          pad: {/ab: 64, /a/b: 64}          | /a: 16             | cover needs pad
          pad: {/: 64, /a: 1}               | /a: 16             | cover needs pad
          pad: {/a: 64, /a/b: 1}            | /a: 16             | /a/b turns it off
          pad: {/a: 64}                     | /a: 1              | 2 to 256 nodes
          pad: {/a: 64}                     | /a: 257            | 2 to 256 nodes
          pad: {/a: 64}                     | /a: many           | 2 to 256 nodes
          pad: {/: 64}                      | /zookeeper/x: 4    | the host knows
          pad: {/a: 64}, audit: [/a/b]      | /a: 16             | Audit all of /a
          """)
  void refusesCoverThatWouldHideNothing(String rest, String rule, String words) {
    assertMistake("{" + rest + ",\ncover: {" + rule + "}}", 2, words);
  }

  private void assertMistake(String text, int line, String words) {
    assertThatThrownBy(() -> load(text))
        .isInstanceOf(CommandException.class)
        .hasMessageStartingWith(file() + ", line " + line + ": ")
        .hasMessageContaining(words);
  }

  private Policy load(String text) throws IOException {
    return PolicyFile.load(Files.writeString(file(), text), known);
  }

  private Path file() {
    return folder.resolve("my policy.yaml");
  }
}
