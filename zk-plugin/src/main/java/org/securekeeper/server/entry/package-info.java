/** The entry hook, which passes each client's bytes through an enclave. */
package org.securekeeper.server.entry;
