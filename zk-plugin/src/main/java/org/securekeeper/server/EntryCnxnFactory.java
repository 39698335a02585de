package org.securekeeper.server;

import org.apache.zookeeper.server.HookedCnxnFactory;

/** The name for {@code serverCnxnFactory} in zoo.cfg: clients' bytes pass through an enclave. */
public final class EntryCnxnFactory extends HookedCnxnFactory {
  public EntryCnxnFactory() {}
}
