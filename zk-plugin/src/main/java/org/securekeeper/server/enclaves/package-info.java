/** A replica's enclaves, each kept up to date with the current bundle. */
@Internal
package org.securekeeper.server.enclaves;

import org.securekeeper.base.Internal;
