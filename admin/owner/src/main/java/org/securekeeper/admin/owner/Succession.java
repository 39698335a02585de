package org.securekeeper.admin.owner;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The owner's key and the server CA that are on their way in, and the keys that have gone.
 *
 * @param formerOwnerKeys public keys in hex, which old checkpoints and backups need
 */
record Succession(
    @Nullable Authority nextServerCa,
    @Nullable Secret nextOwnerSeed,
    List<String> formerOwnerKeys) {
  static final Succession NONE = new Succession(null, null, List.of());
}
