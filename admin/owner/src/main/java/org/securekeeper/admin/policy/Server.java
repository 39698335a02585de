package org.securekeeper.admin.policy;

import java.util.List;

/**
 * A replica as the cluster's file gives it.
 *
 * @param id ZooKeeper's, or 0 if the host has a zoo.cfg of its own
 * @param hosts the names that clients dial. The other replicas dial the first.
 * @param ports for clients, for the quorum and for elections
 * @param backend empty for the cluster's usual one
 */
public record Server(int id, List<String> hosts, List<Integer> ports, String backend) {
  public boolean hasFolder() {
    return id > 0;
  }
}
