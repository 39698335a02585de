package org.securekeeper.admin.policy;

import java.util.Optional;

/** What a policy file may refer to. */
public interface KnownClients {
  /** The client that {@code client issue} made, or will make, under this name. */
  Optional<Policy.Principal> issued(String name);

  /** Whether the owner trusts the client CA with this SHA-256, given in lower-case hex. */
  boolean trusts(String ca);
}
