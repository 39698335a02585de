/** The entry hook, which passes each client's bytes through an enclave. */
@Internal
package org.securekeeper.server.entry;

import org.securekeeper.base.Internal;
