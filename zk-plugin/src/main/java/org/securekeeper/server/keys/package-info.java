/** Gets the bundle from the owner, and decides whether the replica can serve with it. */
@Internal
package org.securekeeper.server.keys;

import org.securekeeper.base.Internal;
