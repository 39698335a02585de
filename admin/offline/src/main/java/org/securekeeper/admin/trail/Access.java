package org.securekeeper.admin.trail;

import static java.util.Map.entry;

import java.time.Instant;
import java.util.Map;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.ZooDefs.OpCode;

/**
 * One line of the audit trail.
 *
 * @param time by the host's clock
 * @param replica the one that served the call, as its host says
 * @param certificate the serial number of the client's, in hex. Empty in a trail of format 1.
 * @param client its name here, or else its certificate's subject
 * @param outcome {@code read}, {@code write}, {@code denied} or {@code failed}
 * @param error ZooKeeper's name for the result, which is {@code OK} for a read or a write
 */
public record Access(
    Instant time,
    String replica,
    String certificate,
    String client,
    String outcome,
    String call,
    String path,
    String error) {
  private static final Map<Integer, String> WRITES =
      Map.of(
          OpCode.create, "create",
          OpCode.create2, "create",
          OpCode.createContainer, "create",
          OpCode.createTTL, "create",
          OpCode.delete, "delete",
          OpCode.setData, "setData",
          OpCode.setACL, "setACL",
          OpCode.reconfig, "reconfig");
  private static final Map<Integer, String> READS =
      Map.ofEntries(
          entry(OpCode.getData, "getData"),
          entry(OpCode.getACL, "getACL"),
          entry(OpCode.exists, "exists"),
          entry(OpCode.getChildren, "getChildren"),
          entry(OpCode.getChildren2, "getChildren"),
          entry(OpCode.getAllChildrenNumber, "getAllChildrenNumber"),
          entry(OpCode.check, "check"),
          entry(OpCode.sync, "sync"),
          entry(OpCode.addWatch, "addWatch"),
          entry(OpCode.checkWatches, "checkWatches"),
          entry(OpCode.removeWatches, "removeWatches"));

  static Access of(
      Instant time,
      String replica,
      String certificate,
      String client,
      int opcode,
      int result,
      String path) {
    String done = WRITES.containsKey(opcode) ? "write" : "read";
    String outcome = result == 0 ? done : result == Code.NOAUTH.intValue() ? "denied" : "failed";
    String call = WRITES.getOrDefault(opcode, READS.getOrDefault(opcode, "opcode " + opcode));
    return new Access(time, replica, certificate, client, outcome, call, path, name(result));
  }

  /** The host chooses the number. */
  private static String name(int result) {
    for (Code code : Code.values()) {
      if (code.intValue() == result) {
        return code.name();
      }
    }
    return Integer.toString(result);
  }
}
