package org.securekeeper.compat;

import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** For tests that make each call on stock and on SecureKeeper, below a root of their own. */
abstract class ComparedCases {
  final String root = "/" + UUID.randomUUID();
  Twins twins;
  SideBySide both;

  @BeforeEach
  void createRoot() throws Exception {
    twins = Twins.shared();
    both = twins.sessions();
    call(Call.create(root));
  }

  @AfterEach
  void endSessions() throws Exception {
    both.close();
  }

  /** Fails unless both servers give the same reply, and returns it. */
  String call(Call call) throws Exception {
    return both.call(0, call);
  }
}
