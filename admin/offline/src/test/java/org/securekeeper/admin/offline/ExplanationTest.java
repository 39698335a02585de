package org.securekeeper.admin.offline;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.securekeeper.admin.policy.Policy;
import org.securekeeper.admin.policy.Policy.Client;
import org.securekeeper.admin.policy.Policy.Grant;
import org.securekeeper.admin.policy.Policy.Principal;

class ExplanationTest {
  private static final Principal APP = new Principal("ca".repeat(32), "CN=app");
  private static final List<Grant> GRANTS =
      List.of(new Grant("/a/b", true), new Grant("/a/b/c", false), new Grant("/s", false));
  private static final Policy POLICY =
      new Policy(true, List.of(new Client("app", APP, GRANTS)), Map.of("/a", 0, "/a/b/c", 64));

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          /a/b/c/d             | write  | write /a/b                 | 64 bytes, by the rule for /a/b/c
          /s/x                 | read   | read /s                    | none
          /a                   | see    | on the way to write /a/b   | power of two, by the rule for /a
          /a/bb                | denied | no grant covers it         | power of two
          /                    | see    | every client may see /     | none
          /zookeeper/config    | read   | every client may read      | ZooKeeper itself reads
          /zookeeper/quota/a/b | read   | a quota path follows /a/b, | none
          /zookeeper/quota/x   | denied | no grant covers it; a quota| none
          """)
  void givesTheCoresDecisionWithItsRule(String path, String decision, String rule, String padding) {
    List<String> lines = new Explanation(POLICY, APP).lines(path);
    assertThat(lines.get(0)).startsWith("decision: " + decision + " ");
    assertThat(lines.get(1)).contains(rule);
    assertThat(lines.get(2)).contains(padding);
  }

  @Test
  void explainsAClientThatNoRuleNames() {
    Principal stranger = new Principal(APP.ca(), "CN=stranger");
    assertThat(String.join("\n", new Explanation(POLICY, stranger).lines("/a/b")))
        .contains("decision: denied", "grants this client nothing");
    assertThat(String.join("\n", new Explanation(Policy.NONE, stranger).lines("/a/b")))
        .contains("decision: write", "there is no access policy");
  }

  @ParameterizedTest
  @CsvSource({
    "/zookeeper, true",
    "/zookeeper/config, true",
    "/zookeeper/quota/a/zookeeper_limits, true",
    "/zookeeper/quota/zookeeper, true",
    "/zookeeper/quota/a, false",
    "/a/zookeeper_limits, false",
    "/, false",
    "no path, false"
  })
  void theCoreSaysWhichNodesStayPlain(String path, boolean plain) {
    assertThat(NodePaths.isLeftPlain(path)).isEqualTo(plain);
  }
}
