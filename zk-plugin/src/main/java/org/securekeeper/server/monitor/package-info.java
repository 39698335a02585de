/** What operators learn of a replica: its counts, its warnings, and why it has ended. */
@Internal
package org.securekeeper.server.monitor;

import org.securekeeper.base.Internal;
