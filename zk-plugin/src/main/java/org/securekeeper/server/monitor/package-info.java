/** What the other parts count and log for operators. */
@Internal
package org.securekeeper.server.monitor;

import org.securekeeper.base.Internal;
