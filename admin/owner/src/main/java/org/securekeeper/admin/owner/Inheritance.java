package org.securekeeper.admin.owner;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.UUID;
import org.securekeeper.server.provision.Founding;

/**
 * The generation in force at a standby's promotion. The first folder may have founded a successor,
 * which the hosts hide. So only a person founds on it, until it is proved to have been alive since.
 */
final class Inheritance {
  private static final String RECORD = "ledger.promotion";

  private final LedgerStore store;

  Inheritance(LedgerStore store) {
    this.store = store;
  }

  boolean isInDoubt() throws IOException {
    String promotion = store.setting().promotion();
    return promotion != null && !promotion.equals(new String(store.read(RECORD), UTF_8));
  }

  /**
   * Whether the next nonce would end the doubt. A nonce rules out a clean stop. But ledgers can
   * commit one after their witnesses have closed, so this folder's must be one that has not.
   */
  boolean awaitsNonce() throws IOException {
    if (!isInDoubt()) {
      return false;
    }
    Founding founding = store.setting().inForce();
    return founding.witnesses().isEmpty()
        || store
            .memory()
            .filter(it -> founding.witnesses().contains(it.witness()))
            .filter(
                it ->
                    it.number() < founding.number()
                        || (it.generation().equals(founding.generation()) && !it.closed()))
            .isPresent();
  }

  /** This generation has committed a nonce that was made after the promotion. */
  void hearOfLifeIn(UUID generation) throws IOException {
    String promotion = store.setting().promotion();
    if (promotion != null && generation.equals(store.setting().generation()) && awaitsNonce()) {
      store.write(RECORD, promotion.getBytes(UTF_8));
    }
  }
}
