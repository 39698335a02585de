package org.securekeeper.admin.offline;

import java.util.Set;
import org.apache.zookeeper.Quotas;
import org.apache.zookeeper.ZooDefs;
import org.securekeeper.base.SafeText;

/** What can be told from a node's path. */
public final class NodePaths {
  /** The trusted core's limit. */
  static final int MAX_DEPTH = 1024;

  private static final Set<String> BUILT_IN =
      Set.of(Quotas.procZookeeper, Quotas.quotaZookeeper, ZooDefs.CONFIG_NODE);

  private NodePaths() {}

  public static String child(String parent, String name) {
    return parent.equals("/") ? "/" + name : parent + "/" + name;
  }

  public static String parent(String path) {
    return path.substring(0, Math.max(1, path.lastIndexOf('/')));
  }

  public static int depth(String path) {
    return path.equals("/") ? 0 : (int) path.chars().filter(c -> c == '/').count();
  }

  /** Whether {@code path} is {@code top} or lies below it. */
  public static boolean within(String path, String top) {
    return path.startsWith(top)
        && (path.length() == top.length() || top.equals("/") || path.charAt(top.length()) == '/');
  }

  /** Whether ZooKeeper makes this node by itself, and cannot run without it. */
  static boolean isBuiltIn(String path) {
    return BUILT_IN.contains(path);
  }

  /** Whether ZooKeeper reads this node's name and value, so that no key covers them. */
  public static boolean isLeftPlain(String path) {
    return CoreLibrary.isPlain(path);
  }

  static boolean isQuotaLimit(String path) {
    return within(path, Quotas.quotaZookeeper) && path.endsWith("/" + Quotas.limitNode);
  }

  static boolean isQuotaCount(String path) {
    return within(path, Quotas.quotaZookeeper) && path.endsWith("/" + Quotas.statNode);
  }

  /** Text from a data folder, which the host may have forged, made safe for a terminal. */
  public static String printable(String text) {
    return SafeText.escape(text);
  }
}
