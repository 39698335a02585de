package org.securekeeper.admin.policy;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.securekeeper.admin.offline.CorePolicy;
import org.securekeeper.admin.policy.Policy.Client;
import org.securekeeper.admin.policy.Policy.Grant;
import org.securekeeper.admin.policy.Policy.Principal;

class PolicyChangeTest {
  private static final Principal APP = new Principal("ca".repeat(32), "CN=app");
  private static final List<String> PATHS = List.of("/", "/a", "/a/b", "/a/b/c", "/a/bb", "/ab");

  @Property(seed = "8", tries = 500)
  void rotatesExactlyWhenTheCoreWouldDenyMore(
      @ForAll("policies") Policy before, @ForAll("policies") Policy after) {
    try (CorePolicy old = new CorePolicy(before);
        CorePolicy now = new CorePolicy(after)) {
      boolean loses =
          PATHS.stream()
              .anyMatch(path -> now.access(APP, path).compareTo(old.access(APP, path)) < 0);
      assertThat(new PolicyChange(before, after).takesRightsAway()).isEqualTo(loses);
    }
  }

  @Provide
  Arbitrary<Policy> policies() {
    return Combinators.combine(Arbitraries.of(PATHS), Arbitraries.of(true, false))
        .as(Grant::new)
        .list()
        .ofMaxSize(3)
        .map(grants -> policy("app", APP, grants, Map.of()));
  }

  @Example
  void theFirstPolicyTakesRightsAwayEvenIfItGrantsEverything() {
    Policy all = policy("app", APP, List.of(new Grant("/", true)), Map.of());
    assertThat(new PolicyChange(Policy.NONE, all).takesRightsAway()).isTrue();
    assertThat(new PolicyChange(all, Policy.NONE).takesRightsAway()).isFalse();
  }

  @Example
  void aClientIsItsPrincipalAndNotItsName() {
    List<Grant> grants = List.of(new Grant("/a", false));
    Policy before = policy("app", APP, grants, Map.of());
    Principal otherCa = new Principal("0b".repeat(32), APP.subject());
    assertThat(new PolicyChange(before, policy("renamed", APP, grants, Map.of())).lines())
        .isEmpty();
    assertThat(new PolicyChange(before, policy("app", otherCa, grants, Map.of())).takesRightsAway())
        .isTrue();
  }

  @Example
  void listsWhatChangesInEffect() {
    Policy before =
        policy(
            "app", APP, List.of(new Grant("/a", true), new Grant("/b/c", false)), Map.of("/a", 16));
    Policy after =
        policy(
            "app", APP, List.of(new Grant("/a", false), new Grant("/b", false)), Map.of("/a", 0));
    assertThat(new PolicyChange(before, after).lines())
        .containsExactly(
            "- app: write /a",
            "+ app: read /b",
            "- pad /a to a multiple of 16 bytes",
            "+ pad /a to the next power of two");
  }

  private static Policy policy(
      String name, Principal principal, List<Grant> grants, Map<String, Integer> padding) {
    return new Policy(true, List.of(new Client(name, principal, grants)), padding);
  }
}
