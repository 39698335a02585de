/** Gets the bundle from the owner, and decides whether the replica can serve with it. */
package org.securekeeper.server.keys;
