/** A replica's side of the owner's backups and restores. It handles only what the host stores. */
package org.securekeeper.server.backup;
