package org.securekeeper.compat;

import static org.apache.zookeeper.server.auth.DigestAuthenticationProvider.generateDigest;
import static org.assertj.core.api.Assertions.assertThat;
import static org.securekeeper.compat.SideBySide.GUEST;

import java.util.ArrayList;
import java.util.List;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.proto.GetACLResponse;
import org.apache.zookeeper.proto.SetACLRequest;
import org.junit.jupiter.api.Test;

/** Each ACL scheme decides as on stock, and the host learns no credential. */
class AclTest extends ComparedCases {
  private final String node = root + "/guarded";

  private void guard(ACL... acl) throws Exception {
    assertThat(call(Call.create(node, null, List.of(acl), CreateMode.PERSISTENT))).contains(" OK ");
  }

  private static ACL all(String scheme, String id) {
    return new ACL(Perms.ALL, new Id(scheme, id));
  }

  @Test
  void aDigestPasswordMayHoldAColon() throws Exception {
    guard(all("digest", generateDigest("ann:pass:word")));

    call(Call.addAuth("digest", "ann:pass"));
    assertThat(call(Call.getData(node))).endsWith("NOAUTH");
    call(Call.addAuth("digest", "ann:pass:word"));
    assertThat(call(Call.getData(node))).contains(" OK ");
  }

  @Test
  void getAclMasksDigestsWithoutAdmin() throws Exception {
    String digest = generateDigest("ann:secret");
    guard(all("digest", digest), new ACL(Perms.READ, Ids.ANYONE_ID_UNSAFE));

    assertThat(call(Call.getAcl(node))).contains("[digest:ann:x=31, world:anyone=1]");
    call(Call.addAuth("digest", "ann:secret"));
    assertThat(call(Call.getAcl(node))).contains("[digest:" + digest + "=31, world:anyone=1]");
  }

  @Test
  void authStandsForAllThatTheCallerHasProved() throws Exception {
    call(Call.addAuth("digest", "ann:secret"));
    guard(all("auth", ""));

    assertThat(call(Call.getAcl(node))).contains(generateDigest("ann:secret"), "x509:CN=dev");
    assertThat(call(Call.of(OpCode.whoAmI))).endsWith("[digest:ann, ip:127.0.0.1, x509:CN=dev]");
    assertThat(both.call(GUEST, Call.getData(node))).endsWith("NOAUTH");
  }

  @Test
  void writesRightBehindASetAclMeetTheNewAcl() throws Exception {
    List<Call> calls = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      String path = node + i;
      calls.add(Call.create(path));
      calls.add(Call.of(OpCode.setACL, new SetACLRequest(path, Ids.READ_ACL_UNSAFE, -1)));
      calls.add(Call.setData(path, null));
      calls.add(Call.create(path + "/s", null, CreateMode.PERSISTENT_SEQUENTIAL));
      calls.add(Call.of(OpCode.setACL, new SetACLRequest(path, Ids.OPEN_ACL_UNSAFE, -1)));
    }
    assertThat(both.pipeline(0, calls)).filteredOn(line -> line.endsWith("NOAUTH")).hasSize(3 * 20);
  }

  @Test
  void x509MatchesTheCertificatesSubject() throws Exception {
    guard(all("x509", "CN=guest"));

    assertThat(call(Call.getData(node))).endsWith("NOAUTH");
    assertThat(both.call(GUEST, Call.getData(node))).contains(" OK ");
  }

  @Test
  void ipMatchesTheClientsAddress() throws Exception {
    guard(new ACL(Perms.READ, new Id("ip", "127.0.0.0/24")), all("ip", "127.9.9.9"));

    assertThat(call(Call.getData(node))).contains(" OK ");
    assertThat(call(Call.setData(node, null))).endsWith("NOAUTH");
  }

  @Test
  void entriesKeepTheirOrder() throws Exception {
    ACL[] acl = {
      all("x509", "CN=z"), all("world", "anyone"), all("digest", "b:b"), all("digest", "a:a")
    };
    guard(acl);

    try (WireClient client = twins.secure().connect()) {
      assertThat(client.call(Call.getAcl(node)).read(new GetACLResponse()).getAcl())
          .containsExactly(acl);
    }
  }

  @Test
  void theHostHoldsNoPasswordUserOrSubject() throws Exception {
    String digest = generateDigest("marked-user:marked-password");
    call(Call.addAuth("digest", "marked-user:marked-password"));
    both.call(GUEST, Call.create(root + "/own", null, Ids.CREATOR_ALL_ACL, CreateMode.PERSISTENT));
    guard(all("auth", ""), all("digest", "marked-other:hash"), all("x509", "CN=marked-subject"));

    String hash = digest.substring(digest.indexOf(':') + 1);
    List<String> stored =
        List.of("marked-user", hash, "marked-other", "marked-subject", "CN=guest");
    assertThat(HostFiles.wordsHeld(twins.stock().cluster(), stored)).isEqualTo(stored);
    assertThat(HostFiles.wordsHeld(twins.secure().cluster(), stored)).isEmpty();
    assertThat(HostFiles.wordsHeld(twins.secure().cluster(), List.of("marked-password"))).isEmpty();
  }
}
