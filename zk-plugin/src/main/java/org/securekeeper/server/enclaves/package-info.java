/** A replica's enclaves, each kept up to date with the current bundle. */
package org.securekeeper.server.enclaves;
