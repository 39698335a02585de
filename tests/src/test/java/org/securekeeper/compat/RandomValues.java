package org.securekeeper.compat;

import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;
import org.apache.zookeeper.server.auth.DigestAuthenticationProvider;

/** Paths, data and ACLs from a space so small that calls keep meeting each other's nodes. */
final class RandomValues {
  static final List<String> PASSWORDS =
      List.of("ann:secret", "ann:other", "bob:with:colon", "žofie:heslo", "nocolon", ":", "");

  private static final List<String> COMMON_NAMES = List.of("a", "ab", "b");
  private static final List<String> RARE_NAMES =
      List.of(
          "žluť 漢字",
          " ",
          "...",
          ".a",
          "_",
          "zookeeper",
          "0000000001",
          "a0000000000",
          "fifteen-bytes-x",
          "sixteen-bytes-xx",
          "seventeen-bytes-x",
          "n".repeat(300));
  private static final List<String> BAD_ENDINGS =
      List.of(
          "/",
          "//a",
          "/.",
          "/..",
          "/./a",
          "/../a",
          "/a\0",
          "/\1",
          "/\177",
          "/\u009f",
          "/\ue000",
          "/\ufff0",
          "/\ud83d\ude00",
          "/a\n/b");
  private static final List<String> BAD_PATHS = List.of("", "a", "a/b", " ", "\0", "//", "/./");
  private static final List<String> BUILT_IN =
      List.of("/", "/zookeeper", "/zookeeper/quota", "/zookeeper/config", "/zookeeper/none");
  private static final List<Id> BAD_IDS =
      List.of(
          new Id("world", "someone"),
          new Id("digest", "nocolon"),
          new Id("digest", "a:b:c"),
          new Id("digest", "a:"),
          new Id("digest", ""),
          new Id("ip", "localhost"),
          new Id("x509", "not a name"),
          new Id("super", ""),
          new Id("unknown", "x"),
          new Id("", ""));

  private final Random random;
  private final String root;
  private final List<Id> ids = new ArrayList<>();

  RandomValues(Random random, String root) throws NoSuchAlgorithmException {
    this.random = random;
    this.root = root;
    ids.addAll(List.of(Ids.ANYONE_ID_UNSAFE, Ids.AUTH_IDS, new Id("auth", "ignored")));
    ids.addAll(List.of(new Id("ip", "127.0.0.1"), new Id("ip", "127.0.0.0/8")));
    ids.addAll(List.of(new Id("ip", "127.9.9.9"), new Id("digest", "ann:notbase64")));
    ids.addAll(List.of(new Id("x509", "CN=dev"), new Id("x509", "CN=guest")));
    ids.addAll(List.of(new Id("x509", "cn=dev"), new Id("x509", "CN=other, O=Elsewhere")));
    for (String password : PASSWORDS) {
      ids.add(new Id("digest", DigestAuthenticationProvider.generateDigest(password)));
    }
  }

  boolean oneIn(int times) {
    return random.nextInt(times) == 0;
  }

  <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** A path for a write: never a node that would outlast this root. */
  String path() {
    if (oneIn(25)) {
      return oneIn(4) ? pick(BAD_PATHS) : badPath();
    }
    return goodPath();
  }

  String readPath() {
    if (oneIn(15)) {
      return pick(oneIn(2) ? BUILT_IN : BAD_PATHS);
    }
    return oneIn(15) ? root : path();
  }

  /** SecureKeeper keeps no track of watches on bad paths, which can never fire. */
  String watchedPath() {
    if (oneIn(8)) {
      return oneIn(2) ? root : pick(BUILT_IN);
    }
    return goodPath();
  }

  String sequentialPrefix() {
    return oneIn(4) ? goodPath() + pick(List.of("/", "/.", "/..")) : path();
  }

  private String badPath() {
    return (oneIn(2) ? root : goodPath()) + pick(BAD_ENDINGS);
  }

  private String goodPath() {
    StringBuilder path = new StringBuilder(root);
    for (int depth = pick(List.of(1, 1, 1, 2, 2, 3)); depth > 0; depth--) {
      path.append('/').append(pick(oneIn(8) ? RARE_NAMES : COMMON_NAMES));
    }
    return path.toString();
  }

  byte[] data() {
    if (oneIn(8)) {
      return null;
    }
    byte[] data = new byte[oneIn(8) ? 0 : random.nextInt(oneIn(200) ? 40_000 : 100)];
    random.nextBytes(data);
    return data;
  }

  int version() {
    return oneIn(2) ? -1 : pick(List.of(0, 0, 0, 1, 1, 2, 3, -2, Integer.MAX_VALUE));
  }

  List<ACL> acl() {
    if (!oneIn(4)) {
      return Ids.OPEN_ACL_UNSAFE;
    }
    if (oneIn(20)) {
      return oneIn(2) ? null : List.of();
    }
    List<ACL> acl = new ArrayList<>();
    for (int entries = 1 + random.nextInt(4); entries > 0; entries--) {
      int perms = oneIn(2) ? Perms.ALL : random.nextInt(Perms.ALL + 1);
      acl.add(new ACL(perms, pick(oneIn(15) ? BAD_IDS : ids)));
    }
    return acl;
  }
}
