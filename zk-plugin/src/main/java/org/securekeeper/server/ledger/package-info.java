/**
 * Feeds the replica's ledger enclave, and carries its messages. Nothing here is trusted: a mistake
 * can stop the service or raise a false alarm, and cannot make a client believe a lie.
 */
package org.securekeeper.server.ledger;
