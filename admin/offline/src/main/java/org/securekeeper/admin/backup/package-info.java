/** Backups of a running cluster, and the way back for one subtree. */
package org.securekeeper.admin.backup;
